#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Scattered updates on the cpu device.
// Each thread gets a whole copy of a histogram that is known to have no more elements.
inline constexpr Threshold whole_histogram{1 << 17, 32};
// Filling and merging a copy costs an instruction for so many bytes.
inline constexpr Threshold copied_bytes_for_an_instruction{4, 1024};
inline constexpr Threshold scatter_page_bytes{16 << 10, 64};
inline constexpr Threshold scatter_pages{4096, 8};
// Threads take pages at their first touch until they hold this much for each position.
inline constexpr Threshold page_bytes_for_a_position{16, 2};
// An update under a lock takes as long as filling and merging this much of a copy.
inline constexpr Threshold page_bytes_for_a_locked_update{256, 32};
// Threads hold no more than this of one array, or twice its size.
inline constexpr Threshold taken_page_bytes{1 << 30, 0};
inline constexpr Threshold bytes_merged_by_a_thread{256 << 10, 64};
// In instructions.
inline constexpr Threshold atomic_update_cost{100, 4};

// Of the bins of a large histogram that a GPU's group keeps in shared memory.
inline constexpr Threshold cached_bins{4096, 4};

// --explain reports a copy from a GPU of at least this much.
inline constexpr Threshold explained_download_bytes{1 << 20, 128};

}  // namespace qc::threshold
