#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Where a loop stores to one element under a condition, as in `if d < best; labels[i] = c; end`, and nothing
// else in it touches the array, the loop carries the value and one store follows it. The branch is then often
// a select.
ir::Kernel keep_last_stores(const ir::Kernel& kernel);

}  // namespace qc::transform
