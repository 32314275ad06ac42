#pragma once

#include <cmath>

#include "compiler/ir/ops.h"

namespace qc::ir {

// What leaves any element as it is when combined with it. The identity would replace a NaN or a -0.
inline Number neutral(Op combine, Type type) {
  return !is_float(type) || combine == Op::Mul ? identity(combine, type)
                                               : Number::of_real(combine == Op::Add ? -0.0 : NAN, type);
}

inline void fill_with_neutral(std::span<std::byte> elements, Op combine, Type type) {
  const Number item = neutral(combine, type);
  for (size_t at = 0; at < elements.size(); at += byte_size(type)) item.store(&elements[at]);
}

}  // namespace qc::ir
