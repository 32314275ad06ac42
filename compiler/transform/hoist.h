#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Takes the loads that do not change in a loop out of it, also those that are 'unchecked or were proved
// inside. Out there the proof may not hold, as when the loop has no rounds, so they become 'safe.
ir::Kernel hoist_loads(const ir::Kernel& kernel);

}  // namespace qc::transform
