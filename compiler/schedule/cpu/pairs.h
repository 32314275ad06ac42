// Upsampling takes a column apart with `int(j/2)` and `mod(j,2)`. If a lane takes two neighbouring
// columns, both are known: loads become contiguous, and the branch on an odd column goes.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// For a flat kernel, one whose column q does the columns 2q and 2q + 1, if that removes all their divisions.
std::optional<ir::Kernel> in_pairs(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
