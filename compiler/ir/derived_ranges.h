// The range that each value gets from its definition and the ranges of its operands. The builder records
// these as it goes. The IR's text states only the ranges that differ from them.
#pragma once

#include <functional>

#include "compiler/ir/views.h"

namespace qc::ir {

// Of a Param, Position, BlockPosition, GroupId, GroupCount or LocalId.
Interval leaf_range(const Interface& kernel, Op op, int index);

// What any number of the loop's rounds add to the i-th value that it carries, if that is a sum of ints.
std::optional<Interval> total_gain(const Kernel& kernel, const ForOp& loop, size_t i);

// Records the ranges of the instruction's results. Those of a sum in a For also bound the value that it
// carries.
void derive_result_ranges(Kernel& kernel, const Inst& inst);

// Records in `kernel` the ranges of all that a valid block defines, in the builder's order. `settle` may
// change each one before others are derived from it.
using Settle = std::function<void(Value value, Interval& range)>;
void derive_ranges(Kernel& kernel, const Block& block, const Settle& settle);

}  // namespace qc::ir
