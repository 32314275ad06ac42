// Which sizes are equal, though unknown: after `n = size(x,0); y = zeros(n)`, a loop over `n` needs one
// parameter for all three, and no check of its indices. Equal sizes have the same mark, and 0 is no mark.
#pragma once

#include <map>

#include "compiler/infer/static_value.h"

namespace qc::lower {

class StaticSizes {
 public:
  using Marks = std::array<int, max_rank>;
  using Extents = std::map<std::shared_ptr<StaticValues>, Marks>;
  struct Variable {
    Marks extents{};
    Marks items{};  // A number is its own first item.
  };

  void give_mark(StaticValue& value);
  std::vector<Variable> marks_of(const StaticValues& variables);

  // Each tells how `result` came about.
  void note_alike(const StaticValues& operands, const StaticValue& result);
  void note_made(const StaticValues& sizes, const StaticValue& result);
  void note_item(const StaticValue& list, std::span<const StaticValue> indices, StaticValue& result) const;
  void note_call(const std::string& name, const StaticValues& arguments, StaticValue& result);
  void forget_items(const StaticValue& array) { listed_.erase(array.items); }

  Extents extents;  // Of the arrays, by their identity, as far as the current function tells.

 private:
  Marks extents_of(const StaticValue& array);
  Marks items_of(const StaticValue& value) const;
  Marks completed(Marks marks);

  Extents listed_;  // The items of what `size` gave.
  int last_mark_ = 0;
};

}  // namespace qc::lower
