#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Sorting and selecting.
inline constexpr Threshold items_for_a_thread{1 << 15, 16};
// So many lines of up to this size run a sorting network together.
inline constexpr Threshold network_lines{8, 2};
inline constexpr Threshold network_line_bytes{2048, 64};
// Longer lines that run down columns are copied out so many at a time.
inline constexpr Threshold strip_columns{32, 4};
// A call of Highway's sort costs as much as sorting this many items without it, and loading it this many.
inline constexpr Threshold vqsort_length{48, 12};
inline constexpr Threshold items_to_repay_vqsort{1 << 16, 24};
// Narrow keys are counted unless they have more possible values than this for each item.
inline constexpr Threshold values_for_an_item{4, 2048};
// A quantile of a longer line is enclosed by a sample, with this margin. A miss costs a whole sort.
inline constexpr Threshold sampled_length{2048, 12};
inline constexpr Threshold sample_deviations{4, 0};
// A sort takes as long as finding so many quantiles.
inline constexpr Threshold selections_for_a_sort{6, 2};
// An array that is not on the GPU yet goes there to be sorted from this size on.
inline constexpr Threshold items_sent_to_be_sorted{1 << 22, 32};
// The host's own way is much quicker on a processor, so only tests run the GPU's kernels there.
inline constexpr Threshold items_for_gpu_sort_on_cpu{INT64_MAX, 1000};
inline constexpr Threshold gpu_bitonic_length{4096, 40};
// A radix pass has about so many groups, 4096 at most, and each sorts this much at a time.
inline constexpr Threshold gpu_spans{4096, 20};
inline constexpr Threshold gpu_radix_tile_bytes{32 << 10, 3 << 10};

}  // namespace qc::threshold
