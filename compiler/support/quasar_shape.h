#pragma once

#include "compiler/support/primitives.h"

namespace qc {

// In Quasar, `zeros(size(v))` and its kin are a vec as `v` is. `mat` names its rank, and a shared array is
// indexed by a position in the block.
inline Shape quasar_shape(const Maker& maker, const Shape& sizes) {
  return maker.rank == 0 && !maker.is_shared && sizes.rank == 2 && sizes[0] == 1 ? Shape{sizes[1]} : sizes;
}

}  // namespace qc
