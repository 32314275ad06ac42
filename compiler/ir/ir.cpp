#include "compiler/ir/ir.h"

namespace qc::ir {

std::optional<int64_t> Buffer::constant_count() const {
  int64_t count = 1;
  for (const Size& extent : extents) {
    if (!extent.is_constant()) return std::nullopt;
    count *= extent.factor;
  }
  return count;
}

Interval Kernel::range(Value value) const {
  if (value.type == Type::U64) return {};
  return value.is_constant() ? Interval::of(value.number()) : values[value.id].range;
}

}  // namespace qc::ir
