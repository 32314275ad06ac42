// Tiles for products: loops whose loads ignore the grid's row or its column, as `a[i,k] * b[k,j]` does.
#pragma once

#include "compiler/schedule/gpu/choice.h"

namespace qc::gpu {

// The kernel is not flat.
bool has_staged_loads(const ir::Kernel& kernel);

// What one thread of a group does, with flat accesses. Its position is that of the group's tile among the
// tiles, and then its number in the group.
ir::Kernel stage_loads(const ir::Kernel& kernel, const Choice& choice);

}  // namespace qc::gpu
