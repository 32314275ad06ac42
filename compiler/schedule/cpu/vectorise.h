// Turns each Lanes region into vector code. A value is uniform (it stays scalar), affine in the lane (it
// makes a consecutive or strided access) or varying. Lanes that take different paths all run both, under a
// mask.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// Accesses are flat, and regions do not nest. A Reduce may be left with a vector operand.
ir::Kernel vectorise(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
