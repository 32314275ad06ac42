// Interval arithmetic on integers and floats. Unlike ir::Interval it tells "any int" from a large range.
#pragma once

#include <limits>

#include "compiler/ir/ops.h"

namespace qc::analysis {

// The default says nothing.
struct Bounds {
  using Real = long double;  // Holds every int64.
  static constexpr Real infinity = std::numeric_limits<Real>::infinity();

  Real low = -infinity;
  Real high = infinity;
  bool may_be_nan = true;

  static Bounds between(Real low, Real high) { return {low, high, false}; }
  static Bounds of(const Number& number);
  // Of an unknown value. The limits of int and int64 do not count as bounds.
  static Bounds of(Type type);

  bool is_finite() const { return low > -infinity && high < infinity; }
  bool is_within(Real limit) const { return low > -limit && high < limit; }
  bool is(Real value) const { return low == value && high == value && !may_be_nan; }
};

Bounds hull(const Bounds& a, const Bounds& b);

// Of an arithmetic operation that makes a `result` from operands of type `operand`.
Bounds bounds_of(ir::Op op, Type result, Type operand, std::span<const Bounds> operands);

}  // namespace qc::analysis
