#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Where a round of a loop loads an element that it has stored or loaded already, as in
// `y[i] = f(x); total += y[i]` and `if t[j] < best; best = t[j]; end`, it takes the value that it has.
ir::Kernel forward_stores(const ir::Kernel& kernel);

}  // namespace qc::transform
