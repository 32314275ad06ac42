// Gives rows back to code that treats an image as one long vector.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// Gathers the multiples of a row's length in each sum: i*n + j + k*n becomes (i+k)*n + j. Positions in
// neighbouring rows then compute equal indices in the same way, and can share their loads.
ir::Kernel gather_rows(const ir::Kernel& kernel);

// For a grid of one dimension, the numbers by which it seems to be cut into rows: n in int(pos/n), mod(pos,n)
// and x[pos + k*n]. They are the same throughout a launch.
ir::Values row_lengths(const ir::Kernel& kernel);

// The same work over a grid of rows of `length`, which is at least 1 and divides the old extent. Two
// parameters are appended: the number of rows, and their length.
ir::Kernel with_rows(const ir::Kernel& kernel, ir::Value length);

}  // namespace qc::transform
