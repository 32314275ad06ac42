#include "compiler/analysis/work.h"

#include <algorithm>

namespace qc::analysis {

using namespace ir;

bool has_known_trips(Bounds& bounds, const Inst& loop) {
  constexpr int64_t most_believed = 1 << 24;
  if (loop.op != Op::For) return false;
  const Interval range = bounds.trips(loop);
  return range.is_single() || range.within(-most_believed, most_believed);
}

double usual_trips(Bounds& bounds, const Inst& loop) {
  constexpr double guessed_trips = 16;
  if (!has_known_trips(bounds, loop)) return guessed_trips;
  const Interval range = bounds.trips(loop);
  return (std::max(0.0, static_cast<double>(range.low)) + std::max(0.0, static_cast<double>(range.high))) / 2;
}

double work_of(Bounds& bounds, const Inst& inst) {
  constexpr double transcendental = 8;
  double inner = 0;
  for (const Block& region : inst.regions) inner = std::max(inner, work_of(bounds, region));
  if (inst.op == Op::If) return 1 + inner;
  if (!inst.regions.empty()) return usual_trips(bounds, inst) * (1 + inner);
  return is_transcendental(inst.op) ? transcendental : 1;
}

double work_of(Bounds& bounds, const Block& block) {
  double total = 0;
  for (const auto& inst : block.insts) total += work_of(bounds, *inst);
  return total;
}

}  // namespace qc::analysis
