#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Host loops that take two launches.
// They must have this many times the work that repays one launch.
inline constexpr Threshold launches_to_repay_survey{20, 2};
// Instructions in one run of a scan, unless that makes more runs than the host should go through.
inline constexpr Threshold scan_run_work{32'768, 24};
inline constexpr Threshold scan_runs{16'384, 9};

// The library.
// Lanes or a warp go along a run of a scan or a mask, so it is longer than that of a fold.
inline constexpr Threshold scanned_run_length{4096, 5};
// So many lines of a scan keep a device busy. Across columns, a GPU has a thread for each and needs more.
inline constexpr Threshold scanned_lines{512, 4};
inline constexpr Threshold scanned_gpu_columns{1 << 17, 16};
// A mask on the host must be this large to repay the kernels that select by it.
inline constexpr Threshold selected_count{1 << 19, 32};

}  // namespace qc::threshold
