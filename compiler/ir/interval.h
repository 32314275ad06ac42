// Interval arithmetic: the one place that says how each operation bounds its result. The builder uses it on
// what always holds, and analysis/bounds.h on what holds in one box of positions.
#pragma once

#include <limits>
#include <optional>

#include "compiler/ir/ops.h"

namespace qc::ir {

// Inclusive bounds of a number. The default says nothing.
//
// A float is held as its rank among the doubles, so that ordering and joining intervals need no second form.
// A uint64 has bounds only while it is below 2^63.
struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();
  bool may_be_nan = true;  // Matters only for a float.

  static Interval of(Type type);
  static Interval of(const Number& number);
  static Interval of_reals(double least, double greatest, bool may_be_nan = false);

  // The ends of a float's interval.
  double least() const;
  double greatest() const;

  bool is_single() const { return low == high; }
  bool is(int64_t value) const { return low == value && high == value; }
  bool within(int64_t first, int64_t last) const { return low >= first && high <= last; }
  bool within(const Interval& other) const { return within(other.low, other.high); }
  bool operator==(const Interval&) const = default;
};

Interval hull(const Interval& a, const Interval& b);
// What lies in both. Where nothing does, the code cannot run, and this gives `a`.
Interval overlap(const Interval& a, const Interval& b);

// Of an arithmetic operation that makes a `result` from operands whose last is of type `operand`.
Interval result_range(Op op, Type result, Type operand, std::span<const Interval> operands);

// Of an operation on signed integers, as if nothing wrapped.
Interval unwrapped_range(Op op, std::span<const Interval> operands);

// Whether a comparison has one answer for all numbers in the bounds. It does not look for NaN.
std::optional<bool> decide(Op comparison, const Interval& a, const Interval& b);

}  // namespace qc::ir
