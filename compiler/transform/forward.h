#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Where straight code loads the element that it has just stored, as in `y[i] = f(x); total += y[i]`, it takes
// the value itself. The element must be known to be inside.
ir::Kernel forward_stores(const ir::Kernel& kernel);

}  // namespace qc::transform
