#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Filters on a cpu. A volume of more than four such slabs is done slab by slab, which bounds the
// intermediates.
inline constexpr Threshold slab_count{1 << 22, 512};
// A mask that covers more planes is applied with the planes as the rows of the grid.
inline constexpr Threshold taps_across_planes{15, 2};
// A tap at the border is slow. It pays to pad an image if it has so many of those in all, and for each pixel.
inline constexpr Threshold border_taps_to_pad{1 << 23, 64};
inline constexpr Threshold border_taps_for_a_copy{4, 4};

}  // namespace qc::threshold
