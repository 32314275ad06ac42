#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// `load` reads an array in blocks of at most this size, and of at most this many of HDF5's chunks, each of
// which takes the library some memory.
inline constexpr Threshold loaded_block_bytes{32 << 20, 200};
inline constexpr Threshold loaded_block_chunks{4096, 4};

}  // namespace qc::threshold
