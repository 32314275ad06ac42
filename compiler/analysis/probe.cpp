#include "compiler/analysis/probe.h"

#include <algorithm>
#include <utility>

namespace qc::analysis {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
using Span = std::span<const Value>;
using Known = std::optional<Number>;

bool reads_input(const ir::Kernel& kernel, const Inst& inst) {
  return inst.op == Op::Load && kernel.buffers[inst.index].space == ir::Space::Global &&
         !kernel.buffers[inst.index].written;
}

bool is_control(const Inst& inst) { return inst.op >= Op::If && inst.op <= Op::While; }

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

  std::vector<Sighting> run() {
    block(kernel_.body);
    return std::move(sightings_);
  }

 private:
  Known get(Value value) const { return value.is_constant() ? value.number() : values_[value.id]; }

  // Each target takes its counterpart among the last of `sources`.
  void assign(Span targets, Span sources) {
    for (size_t i = 0; i < targets.size(); ++i) values_[targets[i].id] = get(sources.last(targets.size())[i]);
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
    if (inst.op == Op::Param) return launch_.params[inst.index];
    if (inst.op == Op::Position) return Number::of_integer(position_[inst.index]);
    if (inst.op == Op::BlockPosition)
      return Number::of_integer(position_[inst.index] % kernel_.block[inst.index]);
    std::array<Number, 3> operands;
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      const Known operand = get(inst.operands[i]);
      if (!operand) return {};
      operands[i] = Number::of_integer(operand->integer, inst.operands[i].type);
    }
    return evaluate(inst.op, inst.result().type, std::span(operands).first(inst.operands.size()));
  }

  std::optional<Sighting> locate(const Inst& inst) const {
    Sighting sighting{&inst, {}, 0, barriers_passed_};
    const Span indices = kernel_.indices(inst);
    for (size_t d = 0; d < indices.size(); ++d) {
      const Known known = get(indices[d]);
      if (!known) return {};
      const int64_t extent = kernel_.buffers[inst.index].extents[d].evaluate(launch_.params);
      int64_t index = sighting.index[d] = known->integer;
      if (wraps(inst.access.mode) && extent > 0) index = wrap_index(inst.access.mode, index, extent);
      if (index < 0 || index >= extent) sighting.offset.reset();
      if (sighting.offset) sighting.offset = *sighting.offset * extent + index;
    }
    return sighting;
  }

  void access(const Inst& inst) {
    const std::optional<Sighting> sighting = locate(inst);
    if (sighting && probe_.watched_.contains(&inst)) sightings_.push_back(*sighting);
    if (!reads_input(kernel_, inst) || !probe_.is_needed(inst.result())) return;
    Known& loaded = values_[inst.result().id];
    loaded.reset();
    if (sighting) loaded = sighting->offset ? launch_.element(inst.index, *sighting->offset) : Number{};
  }

  // These return whether they could be followed to their end.

  bool branch(const Inst& inst) {
    const Known condition = get(inst.operands[0]);
    if (!condition) return false;
    const ir::Block& side = inst.regions[condition->integer ? 0 : 1];
    block(side);
    assign(inst.results, side.yields);
    return true;
  }

  void trip(const Inst& loop) {
    const ir::Block& body = loop.regions.front();
    assign(Span(body.arguments).last(loop.results.size()), loop.results);
    block(body);
    assign(loop.results, body.yields);
  }

  bool loop(const Inst& inst) {
    const ir::Block& body = inst.regions.front();
    assign(inst.results, inst.operands);
    if (inst.op == Op::While) {
      Known again;
      do {
        trip(inst);
        again = get(body.yields[0]);
      } while (again && again->integer && --steps_ > 0);
      return again.has_value();
    }
    const Known first = get(inst.operands[0]);
    const Known last = get(inst.operands[1]);
    if (!first || !last) return false;
    for (int64_t counter = first->integer; counter <= last->integer && --steps_ > 0; ++counter) {
      values_[body.arguments[0].id] = Number::of_integer(counter, first->type);
      trip(inst);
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
  std::vector<Sighting> sightings_;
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
    if (inst.op == Op::Param) params_.push_back(inst.index);
    if (is_access(inst.op)) depend_on(kernel.buffers[inst.index].extents);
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
    const bool is_live = is_control(inst) ? mark_regions(inst) || is_used
                                          : watched_.contains(&inst) || inst.op == Op::Barrier ||
                                                (is_used && (is_pure(inst.op) || reads_input(kernel_, inst)));
    if (!is_live) continue;
    any = true;
    live_.insert(&inst);
    Span deciding = is_access(inst.op) ? kernel_.indices(inst) : inst.operands;
    if (inst.op == Op::For) deciding = deciding.first(2);
    if (inst.op == Op::While) deciding = Span(inst.regions[0].yields).first(1);
    for (Value value : deciding) need(value);
  }
  return any;
}

bool Probe::mark_regions(const Inst& inst) {
  const size_t count = inst.results.size();
  bool any = false;
  for (const ir::Block& region : inst.regions) {
    for (size_t i = 0; i < count; ++i) {
      if (inst.op != Op::If && is_needed(Span(region.arguments).last(count)[i])) need(inst.results[i]);
      if (!is_needed(inst.results[i])) continue;
      need(Span(region.yields).last(count)[i]);
      if (inst.op != Op::If) need(Span(inst.operands).last(count)[i]);
    }
    any = mark(region) || any;
  }
  return any;
}

std::vector<Sighting> Probe::follow(const Launch& launch, const Coordinates& position, int steps) const {
  return Walk(*this, launch, position, steps).run();
}

}  // namespace qc::analysis
