// Stencil fusion. A producer and its consumer run strip by strip, and the array between them never exists
// whole: each thread keeps the few rows that it needs in its cache.
#pragma once

#include "runtime/core/array.h"
#include "runtime/devices/cpu/executable.h"

namespace qc {

struct Strip {
  ir::Interval consumed, produced;
};

// A kernel's strips when it was last a consumer. Working them out takes a good part of a launch.
struct StripPlan {
  std::vector<int64_t> key;
  std::vector<Strip> strips;
};

struct RowLaunch {
  const ir::Kernel& kernel;  // As lowered.
  cpu::RowExecutable& executable;
  StripPlan& plan;
  std::vector<Number> params;
  std::vector<ArrayPtr> buffers;  // Null unless the buffer is Global.
};

// Runs both and returns true, if only these two launches still know the array that the first writes, and each
// strip of the second needs few rows of it.
bool run_by_strips(const RowLaunch& producer, const RowLaunch& consumer);

}  // namespace qc
