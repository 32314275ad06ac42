#include "runtime/devices/cpu/chunks.h"

#include <algorithm>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"

namespace qc::cpu {

Chunks::Chunks(const schedule::cpu::ThreadPlan& plan, std::span<const Number> params)
    : rank_(static_cast<int>(plan.kernel.grid.size())),
      work_(static_cast<double>(plan.work + 1) / (plan.block.empty() ? plan.tile.lanes : 1)) {
  for (int d = 0; d < rank_; ++d) {
    extents_[d] = plan.kernel.grid[d].evaluate(params) / (plan.block.empty() ? 1 : plan.block[d]);
    work_ *= static_cast<double>(extents_[d]);
  }
  // A power of two shares out evenly among the usual numbers of cores.
  auto wanted = static_cast<int64_t>(std::bit_floor(
      static_cast<uint64_t>(std::clamp<double>(work_ / threshold::chunk_work(), 1.0, threshold::chunks()))));
  if (plan.kernel.ordered) wanted = 1;
  for (int d = 0; d < rank_; ++d) {
    const int64_t granule = !plan.block.empty() ? 1
                            : d == rank_ - 1    ? plan.tile.lanes * plan.tile.columns
                            : d == rank_ - 2    ? std::max(plan.tile.rows, plan.tile.patch)
                                                : 1;
    steps_[d] = granule * divide_up(extents_[d], wanted * granule);
    const int64_t parts = divide_up(extents_[d], steps_[d]);
    count_ *= parts;
    // Whole rows are worth more than the last few chunks.
    wanted = parts > 1 && parts * 8 > wanted ? 1 : wanted / parts;
  }
}

void Chunks::box(int64_t chunk, int64_t* corners) const {
  for (int d = rank_ - 1; d >= 0; --d) {
    const int64_t parts = divide_up(extents_[d], steps_[d]);
    corners[2 * d] = chunk % parts * steps_[d];
    corners[2 * d + 1] = std::min(corners[2 * d] + steps_[d], extents_[d]) - 1;
    chunk /= parts;
  }
}

}  // namespace qc::cpu
