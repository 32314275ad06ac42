#pragma once

#include <cmath>

#include "compiler/ir/ops.h"

namespace qc::ir {

// What leaves any element as it is when combined with it. The identity would replace a NaN or a -0.
inline Number neutral(Op combine, Type type) {
  if (!is_float(type) || combine == Op::Mul) return identity(combine, type);
  return Number::of_real(combine == Op::Add ? -0.0 : NAN, type);
}

}  // namespace qc::ir
