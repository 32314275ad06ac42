// Lets one CPU thread run a whole block. Each stretch of code between barriers becomes a loop over the
// block's positions, so a barrier is just the end of one loop and the start of the next.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Takes a kernel with a block, whose accesses are flat. The result has no block, Barrier, BlockPosition or
// Shared buffer. Its Position is the index of a block, though its grid still counts positions. One dimension
// of the block runs as Lanes regions of the given width, and all lanes share each Private buffer.
ir::Kernel split_at_barriers(const ir::Kernel& kernel, int lanes);

}  // namespace qc::transform
