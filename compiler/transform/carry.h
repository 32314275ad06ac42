#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Where an iteration loads the element that the one before it stored, as in `y[i] = a*y[i-1] + x[i]` and
// `sum[row] += x[row,i]`, the loop carries the value in a register. The accesses must be known to be
// inside, or only update one element.
ir::Kernel carry_elements(const ir::Kernel& kernel);

}  // namespace qc::transform
