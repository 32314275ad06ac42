#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// Replaces float32 exp, exp2, log, log2, pow, sin and cos by arithmetic that vectorises. The results are
// within 2 units in the last place; other functions, and float64, call the C library for each lane.
ir::Kernel expand_math(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
