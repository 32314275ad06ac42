#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Runs both sides of each short branch that a loop takes by its data, with masks on their loads and stores.
// The kernel must be in order, so that a Fault ends it, and its accesses flat.
ir::Kernel predicate_branches(const ir::Kernel& kernel);

// As in a binary search. There a branch lets the next load start early, even if it is often guessed wrongly.
bool loads_wait_for_selects(const ir::Kernel& kernel);

}  // namespace qc::transform
