#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// Replaces float32 exp, exp2, log, log2, pow, sin, cos and mod by arithmetic that vectorises. The results are
// within 2 units in the last place, and mod is exact. Other functions, and float64, call the C library.
ir::Kernel expand_math(const ir::Kernel& kernel);
bool is_expandable(const ir::Inst& inst);

}  // namespace qc::schedule::cpu
