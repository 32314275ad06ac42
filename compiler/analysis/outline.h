#pragma once

#include <unordered_map>

#include "compiler/ir/ir.h"

namespace qc::analysis {

// Where each instruction of a kernel stands, and what uses each value.
class Outline {
 public:
  struct Place {
    const ir::Inst* owner = nullptr;  // Null in the kernel's own body.
    int region = 0;
    bool operator==(const Place&) const = default;
  };
  struct Use {
    const ir::Inst* user;
    int region;  // -1 for an operand; else the value is a yield of this region.
    size_t index;
  };

  explicit Outline(const ir::Kernel& kernel);

  Place place(const ir::Inst& inst) const { return places_.at(&inst); }
  std::span<const Use> uses(ir::Value value) const { return uses_[value.id]; }
  // Whether it stands, or is defined, in a region of `owner`, however deep.
  bool is_within(const ir::Inst& inst, const ir::Inst& owner) const;
  bool is_within(int value_id, const ir::Inst& owner) const;
  // The innermost For or While that holds the instruction, or null.
  const ir::Inst* loop_around(const ir::Inst& inst) const;

  const ir::Kernel& kernel;

 private:
  std::unordered_map<const ir::Inst*, Place> places_;
  std::vector<std::vector<Use>> uses_;
};

// Whether the instruction is a Fault, or a 'checked access that is not known to be inside.
bool may_fault(const ir::Kernel& kernel, const ir::Inst& inst);

}  // namespace qc::analysis
