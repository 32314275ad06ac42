#include "compiler/pipeline/footprint.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/ir/views.h"
#include "compiler/transform/unroll.h"

namespace qc::pipeline {
namespace {

using namespace ir;
using analysis::Band;

// The indices inside 0..last that a mode makes of `raw`.
Interval folded(const Interval& raw, Boundary mode, int64_t last) {
  if (raw.within(0, last) || !wraps(mode)) return clipped(raw, last + 1);
  if (mode == Boundary::Circular) return {0, last};
  const Interval nearest{std::clamp<int64_t>(raw.low, 0, last), std::clamp<int64_t>(raw.high, 0, last)};
  if (mode == Boundary::Clamped) return nearest;
  // A mirror sends an index no further in than it was out.
  return clipped({std::min(nearest.low, 2 * last - raw.high), std::max(nearest.high, -raw.low)}, last + 1);
}

Band hull(const Band& a, const Band& b) {
  return {a.slope, std::min(a.low, b.low), std::max(a.high, b.high)};
}

class Surveyor {
 public:
  Surveyor(const Kernel& kernel, std::span<const Number> params) : kernel_(kernel), offsets_(kernel, params) {
    for (int d = 0; d < std::ssize(offsets_.grid); ++d)
      bands_.emplace_back(offsets_.bounds, d, offsets_.grid[d] - 1);
  }

  Footprint survey() {
    Footprint footprint{offsets_.grid};
    for (const Buffer& buffer : kernel_.buffers) {
      Use& use = footprint.uses.emplace_back(Use{offsets_.extents(buffer.extents)});
      use.reaches.resize(std::min(use.extents.size(), offsets_.grid.size()));
    }
    walk(kernel_.body, [&](const Inst& inst) {
      if (is_access(inst.op) && kernel_.buffers[inst.buffer()].space == Space::Global)
        note(inst, footprint.uses[inst.buffer()]);
    });
    for (int i = 0; i < std::ssize(footprint.uses); ++i) {
      Use& use = footprint.uses[i];
      // Ctrl-C can take back a launch with outputs, whose statement has not ended. What it overwrites must
      // exist.
      use.replaces =
          kernel_.outputs.empty() && use.writes && !use.reads && use.is_own && stores_all(i, share_of(use));
    }
    footprint.work = work(kernel_.body);
    footprint.code = transform::code_size(kernel_.body);
    footprint.consulted = offsets_.consulted;
    return footprint;
  }

 private:
  int64_t share_of(const Use& use) const { return product(use.extents) / product(offsets_.grid); }

  bool is_own(const Inst& access, const Use& use) {
    const std::optional<Offset> offset = offsets_.of(access);
    int64_t step = share_of(use);
    if (!offset || !offsets_.spread(*offset).within(0, step - 1)) return false;
    for (size_t d = offsets_.grid.size(); d-- > 0; step *= offsets_.grid[d]) {
      if (offsets_.grid[d] > 1 && offset->steps[d] != step) return false;
    }
    return step == product(use.extents);
  }

  void note(const Inst& access, Use& use) {
    use.is_own = is_own(access, use) && use.is_own;
    if (access.op != Op::Load) note_write(access, use);
    if (access.op == Op::Store) return;
    use.reads = true;
    for (size_t d = 0; d < use.reaches.size(); ++d) {
      const Use::Reach reach{bands_[d](access.operands[d]), access.access.mode};
      const auto alike = std::ranges::find_if(use.reaches[d], [&](const Use::Reach& other) {
        return other.mode == reach.mode && other.band.slope == reach.band.slope;
      });
      if (alike == use.reaches[d].end()) {
        use.reaches[d].push_back(reach);
      } else {
        alike->band = hull(alike->band, reach.band);
      }
    }
  }

  void note_write(const Inst& access, Use& use) {
    const Value row = access.operands.front();
    const Band band = bands_.front()(row);
    const bool stays =
        !wraps(access.access.mode) || offsets_.bounds.interval(row).within(0, use.extents[0] - 1);
    std::optional<Band>& rows = use.written_rows;
    if (!std::exchange(use.writes, true)) rows = band;
    rows = rows && stays && rows->slope == band.slope ? std::optional(hull(*rows, band)) : std::nullopt;
    if (rows && (rows->slope != std::floor(rows->slope) || rows->high - rows->low >= rows->slope))
      rows.reset();
  }

  // Whether each position is sure to store all of its own `share` elements.
  bool stores_all(int buffer, int64_t share) {
    if (stores(kernel_.body, buffer, {0, share - 1}, {})) return true;
    for (int64_t element = 0; element < share; ++element) {
      if (share > most_channels || !stores(kernel_.body, buffer, {element, element}, {})) return false;
    }
    return true;
  }

  // `counters` are those of the loops that run the block unconditionally, for all values of their intervals.
  bool stores(const Block& block, int buffer, const Interval& wanted, const Values& counters) {
    return std::ranges::any_of(block.insts, [&](const auto& inst) {
      if (inst->op == Op::Store) return inst->buffer() == buffer && sweeps(*inst, wanted, counters);
      if (inst->op == Op::If) {
        return stores(IfOp{*inst}.then(), buffer, wanted, {}) &&
               stores(IfOp{*inst}.otherwise(), buffer, wanted, {});
      }
      if (inst->op != Op::For) return false;
      const ForOp loop(*inst);
      const Interval first = offsets_.bounds.interval(loop.first());
      const Interval last = offsets_.bounds.interval(loop.last());
      Values more = counters;
      more.push_back(loop.counter());
      return first.is_single() && last.is_single() && first.low <= last.low &&
             stores(loop.body(), buffer, wanted, more);
    });
  }

  bool sweeps(const Inst& store, const Interval& wanted, const Values& counters) {
    std::optional<Offset> offset = offsets_.of(store);
    if (!offset || !wanted.within(offsets_.spread(*offset))) return false;
    std::ranges::sort(offset->counters, {},
                      [](const Affine::Term& term) { return std::abs(term.coefficient); });
    int64_t step = 1;
    for (const auto& [counter, coefficient] : offset->counters) {
      if (std::abs(coefficient) != step || std::ranges::count(counters, counter) == 0) return false;
      step *= length(offsets_.bounds.interval(counter));
    }
    return true;
  }

  double work(const Block& block) {
    constexpr double transcendental = 16;
    double total = 0;
    for (const auto& inst : block.insts) {
      double inner = 0;
      for (const Block& region : inst->regions) inner += work(region);
      if (inst->op == Op::While) return INFINITY;
      if (inst->op == Op::For) inner = (inner + 1) * std::max<double>(offsets_.bounds.trips(*inst).high, 1);
      total += inner + (is_transcendental(inst->op) ? transcendental : inst->op != Op::Param);
    }
    return total;
  }

  const Kernel& kernel_;
  Offsets offsets_;
  std::vector<analysis::Bands> bands_;
};

}  // namespace

Interval joined(const Interval& a, const Interval& b) {
  if (length(a) == 0 || length(b) == 0) return length(a) == 0 ? b : a;
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval clipped(const Interval& range, int64_t extent) {
  const Interval inside{std::max<int64_t>(range.low, 0), std::min(range.high, extent - 1)};
  return length(inside) == 0 ? nowhere : inside;
}

Interval Use::indices_read(size_t dimension, const Interval& coordinates) const {
  Interval indices = nowhere;
  if (length(coordinates) == 0) return indices;
  for (const Reach& reach : reaches[dimension])
    indices = joined(indices, folded(reach.band.over(coordinates), reach.mode, extents[dimension] - 1));
  return indices;
}

Footprint find_footprint(const Kernel& kernel, std::span<const Number> params) {
  return Surveyor(kernel, params).survey();
}

}  // namespace qc::pipeline
