#pragma once

#include <set>

#include "compiler/lower/symbol.h"

namespace qc::lower {

// The host values that a kernel uses: makes their parameters and buffers, and records what the code relies
// on.
class Inputs {
 public:
  Inputs(ir::Builder& builder, Host& host, bool is_host) : b(builder), host_(host), is_host_(is_host) {}

  Symbol resolve(const Path& path);
  // The number of the input at the end of `path`.
  int inspect(const Path& path);
  // The host's instance `input`, as its fields were at the launch.
  Symbol instance(int input) const;
  const Facts& facts(int input) const { return lowered_.inputs[input].facts; }
  const Path& path(int input) const { return lowered_.inputs[input].path; }
  std::string name(int input) const { return input_name(lowered_.inputs, input); }
  [[noreturn]] void widen(int input, Type type);

  void warn(Diagnostic warning) { lowered_.warnings.push_back(std::move(warning)); }

  ir::Size grid_extent(int dimension, int64_t extent);
  ir::Value seed();
  // Whether the extent is 1; the code then holds only for launches with the same answer.
  bool is_one(ir::Size extent);

  bool is_known_at_launch(ir::Value value) { return evaluate(value, false).has_value(); }
  // Its value at this launch, to which the code is not tied.
  std::optional<Number> at_launch(ir::Value value) { return evaluate(value, false); }
  // Where a size must be known, this flag counts as true.
  void assume(ir::Value flag) { assumed_.insert(flag.id); }
  // The value at this launch, to which the code is then tied. `what` names it in the error if it has none.
  Number require(ir::Value value, std::string_view what);

  // Of an input with a Facts::step, to which the code is then tied.
  ir::Value first_of_range(int input);
  // The code is then tied to the text; or just to the answer.
  const std::string& text(const Symbol& string);
  bool have_same_text(const Symbol& one, const Symbol& two);

  // Ends the builder. Items of short int vectors that are only read become parameters.
  Lowered finish();

 private:
  int add_param(ir::Param param, ParamSource source);
  ir::Size extent(const std::string& name, ParamSource source, int64_t actual);
  Symbol number(int input);
  Symbol array(int input);
  Symbol function(int input) const;
  Symbol object(int input) const;
  int find_item_param(int input, int64_t offset) const;
  int item_param(const ir::Kernel& kernel, int buffer, const ir::Values& indices);
  std::optional<Number> evaluate(ir::Value value, bool pin);
  std::optional<Number> evaluate(ir::Value value, bool pin,
                                 std::unordered_map<int, std::optional<Number>>& known);
  std::optional<Number> use_param(int param, bool pin);

  ir::Builder& b;
  Host& host_;
  bool is_host_;
  Lowered lowered_;
  std::set<int> assumed_;
  std::vector<int> homes_;  // For each input, its first parameter or its buffer.
};

}  // namespace qc::lower
