#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Makes every access flat: wraps indices, guards 'safe ones, and turns a failed check into a Fault whose rank
// is the row-major number of the position. A position that has faulted leaves its While loops.
//
// For vector code, an index that steps with the grid's last dimension is first tried unwrapped, under
// AllAgree, so that most accesses of the border stay contiguous.
ir::Kernel lower_boundaries(const ir::Kernel& kernel, bool for_vectors = false);

}  // namespace qc::transform
