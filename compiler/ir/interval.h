#pragma once

#include "compiler/ir/ir.h"

namespace qc::ir {

// Bounds on the result of an arithmetic operation of `type`, from bounds on its operands, as if nothing
// wrapped.
Interval unwrapped_range(Op op, std::span<const Interval> operands);

// The same, widened to all of `type` where it may wrap.
Interval result_range(Op op, Type type, std::span<const Interval> operands);

// Whether a comparison of integers has one answer for all values in the bounds.
std::optional<bool> decide(Op comparison, const Interval& a, const Interval& b);

}  // namespace qc::ir
