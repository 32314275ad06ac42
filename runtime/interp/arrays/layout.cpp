#include "runtime/interp/arrays/layout.h"

#include <algorithm>

namespace qc::interp {

Layout Layout::dense(const Shape& shape) {
  Layout layout{shape};
  int64_t stride = 1;
  for (int d = shape.rank - 1; d >= 0; --d) {
    if (shape[d] != 1) layout.axes[d].stride = stride;
    stride *= shape[d];
  }
  return layout;
}

bool Layout::is_regular() const {
  return base >= 0 && std::ranges::none_of(axes, [](const Axis& axis) { return axis.table != nullptr; });
}

}  // namespace qc::interp
