#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// In `grid[i, int(j/8), int(v)]`, data picks one of a few elements of a record, and the lanes share a few
// records. Such a gather becomes loads of whole vectors and permutations, unless a lane strays beyond those.
// A table that fits a few registers, as 256 bytes may, is loaded only once. `kernel` is vectorised.
ir::Kernel permute_records(const ir::Kernel& kernel);
bool gathers_from_records(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
