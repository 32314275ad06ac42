#pragma once

#include <cmath>

#include "compiler/ir/ops.h"

namespace qc::ir {

// Stores what leaves any element as it is when combined with it. The identity would replace a NaN or a -0.
inline void fill_with_neutral(std::span<std::byte> elements, Op combine, Type type) {
  const Number neutral = !is_float(type) || combine == Op::Mul
                             ? identity(combine, type)
                             : Number::of_real(combine == Op::Add ? -0.0 : NAN, type);
  for (size_t at = 0; at < elements.size(); at += byte_size(type)) neutral.store(&elements[at]);
}

}  // namespace qc::ir
