// Sorting and selecting along one dimension of an array, in terms that the host and a GPU share.
#pragma once

#include "compiler/support/types.h"

namespace qc::order {

enum class Wanted : uint8_t {
  Sorted,    // The elements, ascending. -0 comes before 0, and NaN last.
  Order,     // Their indices, as ints. Equal elements keep their order, also -0 and 0.
  Quantile,  // One float for each line, which is NaN if any element is.
};

// The source has the shape [before, length, after] and is not empty. A line runs along its middle dimension.
struct Job {
  Wanted wanted;
  Type type;
  Type result_type;
  int64_t before;
  int64_t length;
  int64_t after;
  // A quantile lies `fraction` of the way from element `rank` of the sorted line to the next.
  int64_t rank = 0;
  double fraction = 0;

  int64_t lines() const { return before * after; }
  int64_t count() const { return lines() * length; }
  int64_t upper_rank() const { return rank + (fraction > 0); }
};

}  // namespace qc::order
