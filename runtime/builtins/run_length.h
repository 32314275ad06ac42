#pragma once

#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc {

// How many items along a dimension one position of a fold takes.
inline int64_t folded_run_length(const Shape& shape, int dimension, Type type) {
  // The parts of a complex number lie apart, and single ones would drift.
  if (is_complex(type)) return threshold::run_length();
  const Shape seen = visible_shape(shape);
  for (int d = dimension + 1; d < seen.rank; ++d) {
    if (seen[d] > 1) return threshold::run_length();
  }
  return threshold::adjacent_run_length();
}

}  // namespace qc
