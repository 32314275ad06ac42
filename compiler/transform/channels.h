// Folds an image's channels into its rows. A kernel over [row, column] that does the same to each of C
// channels reads memory with stride C; over [row, column * C] it reads consecutive elements, which is what
// vectors and coalesced warps need.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// A kernel with the same effects over the longer grid, or nothing if the kernel has no such form. It also
// joins a grid's last dimension to the one before when that is a small constant.
std::optional<ir::Kernel> fold_channels(const ir::Kernel& kernel);

}  // namespace qc::transform
