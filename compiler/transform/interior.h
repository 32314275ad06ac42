// Separates the interior of the grid from its border.
//
// The interior is where the code does not feel the edge of any array: each index is inside, and each Min,
// Max, Abs, wrap or guard on an index goes its usual way. It does not matter who wrote them. In the interior,
//
//   for i = max(p-3, 0)..min(p+3, n-1)     becomes     for k = 0..6
//       s += x[mod(i + n, n)]                              s += x[p+k-3], which is inside
//
// and the test for a box of positions is first - 3 >= 0 && last + 3 < n.
#pragma once

#include "compiler/ir/builder.h"

namespace qc::transform {

struct Interior {
  ir::Kernel kernel;  // What a position of the interior does. Its indices are marked as inside.
  ir::Kernel test;    // Of a box, as in analysis/corners.h. Its body yields whether all the box is interior.

  // Emits the test for the positions from `first` to `last` (I32, inclusive, one for each dimension of the
  // grid). It may be the constant true. `b` builds a kernel with the same parameters.
  ir::Value holds(ir::Builder& b, const ir::Values& first, const ir::Values& last) const;
};

Interior find_interior(const ir::Kernel& kernel);

// The kernel as it is, with a test that always holds.
Interior all_interior(const ir::Kernel& kernel);

}  // namespace qc::transform
