// Separates the interior, where no access needs its boundary mode, from the border.
#pragma once

#include "compiler/ir/builder.h"

namespace qc::transform {

// The kernel for the interior: each index that can be bounded is marked as inside (Access::inside).
ir::Kernel assume_interior(const ir::Kernel& kernel);

// Emits whether assume_interior(kernel) is right for all positions from `first` to `last` (I32, inclusive,
// one for each dimension of the grid). It may be the constant true. `b` builds a kernel with the same
// parameters.
ir::Value emit_is_interior(ir::Builder& b, const ir::Kernel& kernel, const ir::Values& first,
                           const ir::Values& last);

}  // namespace qc::transform
