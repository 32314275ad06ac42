#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// TIFF files.
// Samples are read and written in bands of rows of about this size.
inline constexpr Threshold tiff_band_bytes{256 << 10, 64};
inline constexpr Threshold tiff_samples_for_a_thread{1 << 20, 256};
// A larger file needs offsets of 64 bits or, for ImageJ, does without all directories but the first.
inline constexpr Threshold classic_tiff_bytes{(int64_t{1} << 32) - (1 << 20), 4096};

}  // namespace qc::threshold
