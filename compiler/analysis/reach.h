// Bounds the indices of each access over a box of the grid.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::analysis {

struct Reach {
  const ir::Inst* access;
  std::vector<ir::Interval> indices;  // Before the boundary mode applies.
};

// `contents` bounds the elements of each Global buffer. An access that no position of the box can come to is
// left out.
std::vector<Reach> find_reach(const ir::Kernel& kernel, std::span<const ir::Interval> params,
                              std::span<const ir::Interval> contents, std::span<const ir::Interval> box);

}  // namespace qc::analysis
