#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// The median of the box around each pixel of a real image, mirrored at the border, on the host's threads.
// `radii` is for the first dimensions. The cost of a pixel hardly grows with the two largest of them, but a
// thread's memory grows with the box.
ArrayPtr median_by_ranks(Context& context, Array& image, std::span<const int64_t> radii);

// False for a box so vast that the threads could not hold a tile with its margins.
bool ranked_tiles_fit(const Array& image, std::span<const int64_t> radii);

}  // namespace qc
