// The probe first slices the kernel: from the watched accesses it marks, backwards and until nothing changes,
// the values that their indices need and the branches and loops around them. A walk then interprets just that
// slice for one position. A value that it cannot know stays empty, and so does all that depends on it.
#include "compiler/analysis/probe.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/views.h"

namespace qc::analysis {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
using ir::ValueSpan;
using Known = std::optional<Number>;

bool reads_input(const ir::Kernel& kernel, const Inst& inst) {
  return inst.op == Op::Load && kernel.buffers[inst.buffer()].space == ir::Space::Global &&
         !kernel.buffers[inst.buffer()].written;
}

// The values that decide where an access goes, or which regions run.
ValueSpan deciding_values(const ir::Kernel& kernel, const Inst& inst) {
  if (is_access(inst.op)) return kernel.indices(inst);
  if (inst.op == Op::While) return ValueSpan(ir::WhileOp(inst).body().yields).first(1);
  return inst.op == Op::For ? ir::ForOp(inst).bounds() : inst.operands;
}

}  // namespace

class Probe::Walk {
 public:
  Walk(const Probe& probe, const Launch& launch, const Coordinates& position, int steps)
      : probe_(probe),
        kernel_(probe.kernel_),
        launch_(launch),
        position_(position),
        steps_(steps),
        values_(kernel_.values.size()) {}

  std::vector<TracedAccess> run() {
    block(kernel_.body);
    return std::move(trace_);
  }

 private:
  Known get(Value value) const { return value.is_constant() ? value.number() : values_[value.id]; }

  void assign(ValueSpan targets, ValueSpan sources) {
    for (size_t i = 0; i < targets.size(); ++i) values_[targets[i].id] = get(sources[i]);
  }

  void block(const ir::Block& block) {
    for (const auto& inst : block.insts) {
      if (!probe_.live_.contains(inst.get())) continue;
      if (--steps_ < 0) return;
      if (is_pure(inst->op)) {
        values_[inst->result().id] = pure(*inst);
      } else if (is_access(inst->op)) {
        access(*inst);
      } else if (inst->op == Op::Barrier) {
        ++barriers_passed_;
      } else if (!(inst->op == Op::If ? branch(*inst) : loop(*inst))) {
        for (Value result : inst->results) values_[result.id].reset();
        const auto has_barrier = [](const ir::Block& region) { return contains(region, Op::Barrier); };
        if (std::ranges::any_of(inst->regions, has_barrier)) steps_ = 0;
      }
    }
  }

  Known pure(const Inst& inst) const {
    if (inst.op == Op::Param) return launch_.params[inst.param()];
    if (inst.op == Op::Position) return Number::of_integer(position_[inst.dimension()]);
    if (inst.op == Op::BlockPosition)
      return Number::of_integer(position_[inst.dimension()] % kernel_.block[inst.dimension()]);
    std::array<Number, 3> operands;
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      const Known operand = get(inst.operands[i]);
      if (!operand) return {};
      operands[i] = Number::of_integer(operand->integer, inst.operands[i].type);
    }
    return evaluate(inst.op, inst.result().type, std::span(operands).first(inst.operands.size()));
  }

  std::optional<TracedAccess> locate(const Inst& inst) const {
    TracedAccess traced{&inst, {}, 0, barriers_passed_};
    const ValueSpan indices = kernel_.indices(inst);
    for (size_t d = 0; d < indices.size(); ++d) {
      const Known known = get(indices[d]);
      if (!known) return {};
      const int64_t extent = kernel_.buffers[inst.buffer()].extents[d].evaluate(launch_.params);
      int64_t index = traced.index[d] = known->integer;
      if (wraps(inst.access.mode) && extent > 0) index = wrap_index(inst.access.mode, index, extent);
      if (index < 0 || index >= extent) traced.offset.reset();
      if (traced.offset) traced.offset = *traced.offset * extent + index;
    }
    return traced;
  }

  void access(const Inst& inst) {
    const std::optional<TracedAccess> traced = locate(inst);
    if (traced && probe_.watched_.contains(&inst)) trace_.push_back(*traced);
    if (!reads_input(kernel_, inst) || !probe_.is_needed(inst.result())) return;
    Known& loaded = values_[inst.result().id];
    loaded.reset();
    if (traced) loaded = traced->offset ? launch_.element(inst.buffer(), *traced->offset) : Number{};
  }

  // These return whether they could be followed to their end.

  bool branch(const Inst& inst) {
    const Known condition = get(ir::IfOp{inst}.condition());
    if (!condition) return false;
    const ir::Block& side = ir::IfOp{inst}.side(condition->integer != 0);
    block(side);
    assign(inst.results, side.yields);
    return true;
  }

  void trip(const ir::LoopOp& loop) {
    assign(loop.carried(), loop.inst.results);
    block(loop.body());
    assign(loop.inst.results, loop.next());
  }

  bool loop(const Inst& inst) {
    assign(inst.results, ir::LoopOp{inst}.start());
    if (inst.op == Op::While) {
      Known again;
      do {
        trip({inst});
        again = get(ir::WhileOp(inst).again());
      } while (again && again->integer && --steps_ > 0);
      return again.has_value();
    }
    const ir::ForOp counted(inst);
    const Known first = get(counted.first());
    const Known last = get(counted.last());
    if (!first || !last) return false;
    for (int64_t counter = first->integer; counter <= last->integer && --steps_ > 0; ++counter) {
      values_[counted.counter().id] = Number::of_integer(counter, first->type);
      trip(counted);
      if (counter == last->integer) break;
    }
    return true;
  }

  const Probe& probe_;
  const ir::Kernel& kernel_;
  const Launch& launch_;
  Coordinates position_;
  int steps_;
  int barriers_passed_ = 0;
  std::vector<Known> values_;
  std::vector<TracedAccess> trace_;
};

Probe::Probe(const ir::Kernel& kernel, std::unordered_set<const ir::Inst*> watched)
    : kernel_(kernel), watched_(std::move(watched)), needed_(kernel.values.size()) {
  while (std::exchange(changed_, false)) mark(kernel.body);
  const auto depend_on = [&](const std::vector<ir::Size>& sizes) {
    for (const ir::Size& size : sizes)
      if (!size.is_constant()) params_.push_back(size.param);
  };
  depend_on(kernel.grid);
  walk(kernel.body, [&](const Inst& inst) {
    if (!live_.contains(&inst)) return;
    if (inst.op == Op::Param) params_.push_back(inst.param());
    if (is_access(inst.op)) depend_on(kernel.buffers[inst.buffer()].extents);
  });
}

void Probe::need(Value value) {
  if (!is_needed(value)) changed_ = needed_[value.id] = true;
}

// Returns whether anything in the block is live.
bool Probe::mark(const ir::Block& block) {
  bool any = false;
  for (auto at = block.insts.rbegin(); at != block.insts.rend(); ++at) {
    const Inst& inst = **at;
    const bool is_used = std::ranges::any_of(inst.results, [&](Value result) { return is_needed(result); });
    const bool is_live = is_control(inst.op)
                             ? mark_regions(inst) || is_used
                             : watched_.contains(&inst) || inst.op == Op::Barrier ||
                                   (is_used && (is_pure(inst.op) || reads_input(kernel_, inst)));
    if (!is_live) continue;
    any = true;
    live_.insert(&inst);
    for (Value value : deciding_values(kernel_, inst)) need(value);
  }
  return any;
}

bool Probe::mark_regions(const Inst& inst) {
  const ir::LoopOp loop{inst};
  for (size_t i = 0; i < inst.results.size(); ++i) {
    if (inst.op == Op::If) {
      if (!is_needed(inst.results[i])) continue;
      for (const ir::Block& side : inst.regions) need(side.yields[i]);
    } else if (is_needed(inst.results[i]) || is_needed(loop.carried()[i])) {
      for (Value value : {inst.results[i], loop.start()[i], loop.next()[i]}) need(value);
    }
  }
  bool any = false;
  for (const ir::Block& region : inst.regions) any = mark(region) || any;
  return any;
}

std::vector<TracedAccess> Probe::follow(const Launch& launch, const Coordinates& position, int steps) const {
  return Walk(*this, launch, position, steps).run();
}

}  // namespace qc::analysis
