// Loops that reduce a window which slides with the position, as a running maximum or a box sum does.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

struct Slide {
  int dimension;                 // A step along it moves the window by one round...
  int64_t direction;             // ...forwards or backwards.
  std::vector<ir::Op> combines;  // For each value that the loop carries.
};

// Set if the For has constant bounds, and only reduces, in a way that is exact in any order, terms that
// depend on the counter and on one of the last two coordinates just through their sum or their difference.
std::optional<Slide> find_slide(const ir::Kernel& kernel, const ir::Inst& loop);

}  // namespace qc::transform
