#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Instructions in the block, with each loop counted once.
int64_t code_size(const ir::Block& block);

// Roughly how many instructions one run of the block executes; a loop of unknown length counts as 16 rounds.
int64_t work(const ir::Block& block);

std::optional<int64_t> trip_count(const ir::Inst& loop);

// Unrolls each loop with constant bounds whose unrolled size, inner loops included, is within `budget`.
// The second try of a sum that has overflowed stays rolled.
ir::Kernel unroll_loops(const ir::Kernel& kernel, int64_t budget);

// Unrolls what other passes need unrolled: very short loops, loops over channels, loops that index a private
// array, and loops whose loads could then leave the loop around them.
ir::Kernel unroll_short_loops(const ir::Kernel& kernel);

}  // namespace qc::transform
