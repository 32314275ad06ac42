// Gives a kernel the grid that suits its work, where the order of its positions cannot matter.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// If the kernel only updates elements that do not depend on its last coordinate, as `y[pos[0]] += x[pos]`
// does, that dimension becomes a loop which totals the updates.
std::optional<ir::Kernel> sweep_last_dimension(const ir::Kernel& kernel);

// Tiles span the last two dimensions. If what a product loads for its columns is the same all along an
// earlier one, as the image is for each filter of a convolution layer, that one becomes the rows.
std::optional<ir::Kernel> turn_grid(const ir::Kernel& kernel);

}  // namespace qc::transform
