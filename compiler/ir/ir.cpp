#include "compiler/ir/ir.h"

namespace qc::ir {

Interval Interval::of(Type type) {
  if (type == Type::Bool) return {0, 1};
  if (!is_integer(type) || byte_size(type) == 8) return {};
  const int64_t count = int64_t{1} << (8 * byte_size(type));
  return is_unsigned(type) ? Interval{0, count - 1} : Interval{-count / 2, count / 2 - 1};
}

std::optional<int64_t> Buffer::constant_count() const {
  int64_t count = 1;
  for (const Size& extent : extents) {
    if (!extent.is_constant()) return std::nullopt;
    count *= extent.factor;
  }
  return count;
}

Interval Kernel::range(Value value) const {
  if (!is_integer(value.type) || value.type == Type::U64) return {};
  return value.is_constant() ? Interval{value.bits, value.bits} : values[value.id].range;
}

}  // namespace qc::ir
