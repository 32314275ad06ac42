#include "compiler/ir/ir.h"

#include <algorithm>

namespace qc::ir {

std::optional<int64_t> Buffer::constant_count() const {
  int64_t count = 1;
  for (const Size& extent : extents) {
    if (!extent.is_constant()) return std::nullopt;
    count *= extent.factor;
  }
  return count;
}

bool Interface::is_extent(int param) const {
  const auto has_it = [&](const std::vector<Size>& sizes) {
    return std::ranges::count(sizes, param, &Size::param) > 0;
  };
  return has_it(grid) || std::ranges::any_of(buffers, has_it, &Buffer::extents);
}

Interval Kernel::range(Value value) const {
  if (value.type == Type::U64) return {};
  return value.is_constant() ? Interval::of(value.number()) : values[value.id].range;
}

}  // namespace qc::ir
