#pragma once

#include "compiler/lower/arithmetic.h"

namespace qc::lower {

constexpr bool is_quotient(Fn fn) {
  return fn == Fn::IndexOfQuotient || (fn >= Fn::Idiv && fn <= Fn::IntOfQuotient);
}

// apply() for `idiv`, and for a quotient that is rounded at once. Integers are divided exactly, where `/`
// would round them to a scalar first.
Element apply_quotient(ir::Builder& b, Fn fn, const Element& dividend, const Element& divisor, Type scalar);

}  // namespace qc::lower
