#pragma once

#include <limits>

#include "compiler/support/thresholds.h"

namespace qc {

// The greatest extent that code for this one should also serve. The lower it is, the more index arithmetic is
// known not to wrap or round.
inline int64_t extent_limit(int64_t extent) {
  constexpr int64_t half_of_an_int = 1 << 30;
  return extent <= threshold::usual_extent() ? threshold::usual_extent()
         : extent <= half_of_an_int          ? half_of_an_int
                                             : std::numeric_limits<int32_t>::max();
}

}  // namespace qc
