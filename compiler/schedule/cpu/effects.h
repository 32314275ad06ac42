// The last steps of a CPU schedule: updates and reductions become loads, stores and registers.
#pragma once

#include "compiler/schedule/cpu/schedule.h"

namespace qc::schedule::cpu {

// Small arrays that are only updated, by one operator.
std::vector<ThreadPlan::Histogram> find_histograms(const ir::Kernel& kernel);

// Leaves only atomic additions and CompareSwap. Each thread has its own copy of a histogram, so those need
// no atomics.
ir::Kernel lower_updates(const ir::Kernel& kernel, std::span<const ThreadPlan::Histogram> histograms);

// Gives each output an accumulator of `lanes`, stored at the end in a new buffer for the output.
ir::Kernel accumulate_outputs(const ir::Kernel& kernel, int lanes);

}  // namespace qc::schedule::cpu
