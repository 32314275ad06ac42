#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// The median of the square around each pixel of a real image, mirrored at the border, on the host's threads.
// The cost of a pixel hardly grows with the radius, but a thread's memory grows with its square.
ArrayPtr median_by_ranks(Context& context, Array& image, int radius);

}  // namespace qc
