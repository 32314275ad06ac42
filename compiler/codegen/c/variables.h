// Gives values their variables in C. A value takes over the variable of an earlier one of its name that is
// no longer needed, so that the user's `x = 2 * x` stays an assignment.
#pragma once

#include "compiler/codegen/c/placement.h"
#include "compiler/codegen/c/spelling.h"

namespace qc::codegen {

class Variables {
 public:
  Variables(const ir::Kernel& kernel, const Placement& placement, Names names)
      : kernel_(kernel), placement_(placement), names_(std::move(names)) {}

  struct Variable {
    std::string name;
    bool is_new;  // It must be declared.
    size_t entry;
  };
  // For a value that is assigned at `now` or, by the regions of a branch, until then.
  Variable choose(ir::Value value, Placement::Time now);
  // From here on, the variable holds the value.
  void hold(const Variable& variable, ir::Value value);
  // A name that no value takes over.
  std::string reserve(std::string wanted);

  // What happens to variables in a block is forgotten after it. `skipped` does not run if the block does.
  void enter(Placement::Span skipped = {});
  void leave();

  // The user's name for the value, or else one that says what it is.
  std::string wanted_name(ir::Value value) const;

 private:
  struct Entry {
    std::string wanted, name;
    std::optional<Type> type;  // None if it is reserved.
    const ir::Inst* chosen_for = nullptr;
    ir::Value holder;
  };
  struct Change {
    size_t entry;
    ir::Value earlier_holder;
  };
  struct Scope {
    size_t entries, changes;
    Placement::Span skipped;
  };

  bool is_needed_after(ir::Value value, Placement::Time now) const;
  std::string given_name(ir::Value value, int depth = 0) const;
  std::string role(ir::Value value) const;
  std::string index_name(const ir::Inst& wrap) const;

  const ir::Kernel& kernel_;
  const Placement& placement_;
  Names names_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::vector<size_t>> by_wanted_name_;
  std::vector<Change> changes_;
  std::vector<Scope> scopes_;
};

}  // namespace qc::codegen
