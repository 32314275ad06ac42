#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Where both sides of a branch end by storing to the same element, the branch yields the value and one store
// follows it. Vector lanes that part then need no masked stores, and often no branch.
ir::Kernel merge_stores(const ir::Kernel& kernel);

}  // namespace qc::transform
