#include "compiler/analysis/window.h"

#include <algorithm>

namespace qc::analysis {
namespace {

// An index more than one extent outside needs no more of the array than one that far.
ir::Interval indices_of(const Reach& reach, int dimension, int64_t extent) {
  const auto limited = [&](int64_t index) { return std::clamp(index, -extent, 2 * extent); };
  return {limited(reach.indices[dimension].low), limited(reach.indices[dimension].high)};
}

// The nearest elements, with their reflections.
ir::Interval near(ir::Interval indices, Boundary mode, int64_t extent) {
  const int64_t last = extent - 1;
  if (mode == Boundary::Mirror || mode == Boundary::Symmetric) {
    indices = {std::min(indices.low, 2 * last - indices.high), std::max(indices.high, -indices.low)};
  }
  return {std::clamp<int64_t>(indices.low, 0, last), std::clamp<int64_t>(indices.high, 0, last)};
}

}  // namespace

int64_t Window::extent() const {
  int64_t total = 0;
  for (const ir::Interval& part : parts) total += part.high - part.low + 1;
  return total;
}

Window find_window(std::span<const Reach> reaches, int dimension, int64_t extent) {
  if (reaches.empty()) return {{{0, 0}}};
  ir::Interval main{extent, -1};
  int64_t from_end = 0;
  int64_t from_start = 0;
  for (const Reach& reach : reaches) {
    const ir::Interval indices = indices_of(reach, dimension, extent);
    const ir::Interval nearest = near(indices, reach.access->access.mode, extent);
    main = {std::min(main.low, nearest.low), std::max(main.high, nearest.high)};
    if (reach.access->access.mode != Boundary::Circular) continue;
    from_end = std::max(from_end, -indices.low);
    from_start = std::max(from_start, indices.high - extent + 1);
  }
  if (from_end == 0 && from_start == 0) return {{main}, main.low};
  if (main.high - main.low + 1 + from_end + from_start >= extent) return {{{0, extent - 1}}};
  if (from_end > 0) return {{main, {extent - from_end, extent - 1}}};
  return {{{0, from_start - 1}, main}, main.low - from_start};
}

std::optional<ir::Interval> touched(const Reach& reach, int dimension, int64_t extent) {
  const ir::Interval indices = indices_of(reach, dimension, extent);
  const Boundary mode = reach.access->access.mode;
  if (!wraps(mode) && (indices.high < 0 || indices.low >= extent)) return std::nullopt;
  if (mode == Boundary::Circular && !indices.within(0, extent - 1)) return ir::Interval{0, extent - 1};
  return near(indices, mode, extent);
}

}  // namespace qc::analysis
