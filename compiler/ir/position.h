#pragma once

#include "compiler/ir/builder.h"

namespace qc::ir {

// The number of the current position in row-major order, as an I64.
inline Value position_rank(Builder& b) {
  const Type type = b.kernel().offset_type();
  Value rank = zero(type);
  for (int d = 0; d < std::ssize(b.kernel().grid); ++d) {
    rank = b.add(b.mul(rank, b.size(b.kernel().grid[d], type)), b.convert(b.leaf(Op::Position, d), type));
  }
  return b.convert(rank, Type::I64);
}

}  // namespace qc::ir
