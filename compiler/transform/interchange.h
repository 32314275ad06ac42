#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Swaps two nested loops that only sum, or take minima or maxima, if the inner one walks down a column of an
// image. The rows of a column often compete for one set of the cache.
ir::Kernel walk_rows_first(const ir::Kernel& kernel);

}  // namespace qc::transform
