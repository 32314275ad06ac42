#include "compiler/schedule/gpu/plan.h"

#include <algorithm>

namespace qc::gpu {

int64_t LaunchPlan::groups(std::span<const Number> params) const {
  int64_t tiles = 1;
  for (const Axis& axis : axes) {
    int64_t extent = 1;
    for (const ir::Size& size : axis.extents) extent *= size.evaluate(params);
    tiles *= (extent + axis.tile - 1) / axis.tile;
  }
  return std::min(tiles, max_groups.value_or(tiles));
}

const Argument* LaunchPlan::find(Argument::Role role) const {
  const auto found = std::ranges::find(arguments, role, &Argument::role);
  return found == arguments.end() ? nullptr : &*found;
}

std::string LaunchPlan::summary() const {
  std::string text;
  for (const std::string& note : notes) text += (text.empty() ? "" : ", ") + note;
  return text;
}

}  // namespace qc::gpu
