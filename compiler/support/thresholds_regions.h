#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Regions.
// On a processor, a band of an image that one thread labels has at least this many elements.
inline constexpr Threshold labelled_band{1 << 19, 8};
// In one launch, a node of a forest climbs at most so far towards its root.
inline constexpr Threshold climbed_steps{4, 2};
// The distance transform keeps its envelopes for this many elements at a time.
inline constexpr Threshold enveloped_count{1 << 21, 24};
inline constexpr Threshold enveloped_gpu_count{1 << 25, 24};
// Whole numbers that span less than this are counted in a table, however few they are. Others are sorted.
inline constexpr Threshold tallied_span{1 << 16, 8};
// The part of a row that one position of `regionprops` measures.
inline constexpr Threshold measured_length{1024, 5};
inline constexpr Threshold measured_gpu_length{32, 3};

}  // namespace qc::threshold
