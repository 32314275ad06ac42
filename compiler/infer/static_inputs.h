// Answers lowering's questions from StaticValues, and fills in what they leave open.
#pragma once

#include "compiler/infer/static_launches.h"

namespace qc::lower {

// "`y` is `x`", for each input that is an earlier one.
std::vector<std::string> shared_inputs(std::span<const Input> inputs);

class StaticHost final : public Host {
 public:
  // The roots are the arguments of `function` if it has a grid, and else its slots. Of a value with several
  // options, the one numbered `variant` is taken, or the last.
  StaticHost(Program& program, const StaticScope& scope, const ast::Function& function, Type scalar,
             int grid_rank, size_t variant)
      : program_(program),
        scope_(scope),
        function_(function),
        scalar_(scalar),
        grid_rank_(grid_rank),
        variant_(variant) {}

  Facts inspect(const Path& path) override;
  void restart() override;
  std::optional<Number> item(int input, int64_t offset) override;
  void note_guess() override { has_guessed = lacks_number_ = true; }
  void widen(int input, Type type) override { widened_[values_[input].items.get()] = type; }

  // If lowering needed a number that only a run could tell, says how to give it.
  void advise(Error& error) const;

  bool has_guessed = false;  // A run might know more.
  size_t variants = 1;
  std::vector<std::string> assumptions;

 private:
  StaticValue follow(const Path& path);
  StaticValue field(const StaticValue& owner, const std::string& name);
  StaticValue item(const StaticValue& cell, int index);
  StaticValue argument(int root);
  StaticValue chosen(const StaticValue& value);
  StaticValue complete(StaticValue value, const ast::Function& function, int slot);

  Program& program_;
  const StaticScope& scope_;
  const ast::Function& function_;
  Type scalar_;
  int grid_rank_;
  size_t variant_;
  StaticValues values_;
  std::vector<std::string> open_sizes_;  // The names of ints and arrays whose value or size is not known.
  std::map<const void*, Type> widened_;
  bool lacks_number_ = false;
};

}  // namespace qc::lower
