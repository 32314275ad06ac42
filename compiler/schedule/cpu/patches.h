// For kernels in which a step along the grid's row moves an access to another row of its array, as in a
// transpose or a rotation. The processor cannot foresee such accesses, and only later rows of the grid use
// the rest of each cache line. The kernels here are not flat.
#pragma once

#include "compiler/transform/passes.h"

namespace qc::schedule::cpu {

// The side of Tile::patch.
int choose_patch(const transform::Passes& passes, const ir::Kernel& kernel);

// A flat kernel that only prefetches what `kernel` loads across rows. It is empty where that would be unsafe
// or take loops.
ir::Kernel scout(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
