// Makes a kernel run a box of its grid on windows of its arrays (see analysis/window.h). Positions and sizes
// keep their values in the whole, so the kernel cannot tell.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

struct Cut {
  static constexpr int of_grid = -1;

  int buffer = of_grid;
  int dimension = 0;
};

// Each cut adds two parameters: the origin and the extent of the box or the window.
ir::Kernel through_windows(const ir::Kernel& kernel, std::span<const Cut> cuts);

}  // namespace qc::transform
