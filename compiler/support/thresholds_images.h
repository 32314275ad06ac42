#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Morphology. A mask with no more elements is applied as it is, in one launch.
inline constexpr Threshold plain_mask_count{25, 4};
// The most taps with which one pass lengthens a window.
inline constexpr Threshold window_taps{16, 3};
// On a cpu, a window of so many rows is made of blocks of eight. That takes at least 15.
inline constexpr Threshold tall_window{20, 15};
// Runs of one more length cost as much as this many taps.
inline constexpr Threshold taps_for_a_group{32, 1};

// Medians. From these radii on, sorting tiles on the host beats the kernels, whose cost grows with the area.
inline constexpr Threshold ranked_radius_of_bytes{10, 3};
inline constexpr Threshold ranked_radius{4, 3};
inline constexpr Threshold ranked_radius_of_bytes_on_gpu{36, 4};
inline constexpr Threshold ranked_radius_on_gpu{14, 4};
inline constexpr Threshold least_ranked_tile{32, 4};
// A tile with more pixels numbers its blocks in 32 bits.
inline constexpr Threshold narrow_ranked_pixels{1'000'000, 256};

// Fourier transforms.
inline constexpr Threshold fourier_strip_bytes{512 << 10, 512};
// A mask with no more elements is not even considered.
inline constexpr Threshold always_plain_taps{500, 25};
// Convolving a pixel of a tile through its transform takes as long as this many taps.
inline constexpr Threshold taps_for_cufft{500, 2};
inline constexpr Threshold taps_for_fftw{1000, 2};
inline constexpr Threshold taps_for_fourier_kernels{1500, 2};
// Less work, in taps, does not repay opening FFTW and compiling more kernels.
inline constexpr Threshold fourier_filter_work{1 << 28, 256};
// Of the tiles that are transformed together on a cpu, which should stay in its cache, and on a GPU.
inline constexpr Threshold fourier_batch_bytes{4 << 20, 2048};
inline constexpr Threshold gpu_fourier_batch_bytes{256 << 20, 2048};
// FFTW and OpenBLAS beat kernels on a processor, so only tests treat one that OpenCL drives as a GPU.
inline constexpr Threshold library_kernels_on_cpu{0, 1};

}  // namespace qc::threshold
