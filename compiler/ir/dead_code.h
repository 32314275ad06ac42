#pragma once

#include "compiler/ir/ir.h"

namespace qc::ir {

// Whether the instruction itself, apart from its regions, must run even if nothing uses its results.
bool has_effect(const Kernel& kernel, const Inst& inst);

// Removes instructions, results and carried values that no effect depends on.
void remove_dead_code(Kernel& kernel);

}  // namespace qc::ir
