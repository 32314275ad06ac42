// The last step of a CPU schedule: reductions become registers.
#pragma once

#include "compiler/schedule/cpu/schedule.h"

namespace qc::schedule::cpu {

// Gives each output an accumulator of `lanes`, stored at the end in a new buffer for the output.
ir::Kernel accumulate_outputs(const ir::Kernel& kernel, int lanes);

}  // namespace qc::schedule::cpu
