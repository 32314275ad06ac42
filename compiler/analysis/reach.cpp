#include "compiler/analysis/reach.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/ir/linear.h"

namespace qc::analysis {
namespace {

using ir::Inst;
using ir::Op;
using List = std::vector<Bounds>;

// Loops are followed round by round while these last, and then summed up in one round that knows less.
constexpr int most_rounds = 256;
constexpr int64_t most_steps = 100'000;

void widen(List& bounds, const List& more) { std::ranges::transform(bounds, more, bounds.begin(), hull); }

class Runner {
 public:
  Runner(const ir::Kernel& kernel, std::span<const Bounds> params, std::span<const Bounds> contents,
         std::span<const ir::Interval> box)
      : kernel_(kernel), params_(params), box_(box), values_(kernel.values.size()) {
    for (size_t i = 0; i < kernel.buffers.size(); ++i) {
      const ir::Buffer& buffer = kernel.buffers[i];
      // 0 is what a read outside gives.
      const Bounds zero = Bounds::between(0, 0);
      contents_.push_back(buffer.space == ir::Space::Private                     ? zero
                          : buffer.space == ir::Space::Global && !buffer.written ? hull(contents[i], zero)
                                                                                 : Bounds::of(buffer.type));
    }
    run(kernel.body, {});
  }

  std::vector<Reach> reaches;

 private:
  List of(std::span<const ir::Value> values) const {
    List list;
    for (const ir::Value value : values)
      list.push_back(value.is_constant() ? Bounds::of(value.number()) : values_[value.id]);
    return list;
  }

  static List unknown(const ir::Values& values) {
    List list;
    for (const ir::Value value : values) list.push_back(Bounds::of(value.type));
    return list;
  }

  List run(const ir::Block& block, const List& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) values_[block.arguments[i].id] = arguments[i];
    for (const auto& inst : block.insts) {
      ++steps_;
      const List results = run(*inst, of(inst->operands));
      for (size_t i = 0; i < results.size(); ++i) values_[inst->results[i].id] = results[i];
    }
    return of(block.yields);
  }

  List run(const Inst& inst, const List& operands) {
    if (ir::is_access(inst.op)) return access(inst, operands);
    if (inst.op == Op::Select && operands[0].low != operands[0].high) {
      return {hull(given(inst.operands[0], true, inst.operands[1]),
                   given(inst.operands[0], false, inst.operands[2]))};
    }
    if (ir::is_arithmetic(inst.op))
      return {bounds_of(inst.op, inst.result().type, inst.operands.back().type, operands)};
    switch (inst.op) {
      case Op::Param: return {params_[inst.index]};
      case Op::Position: return {Bounds::between(box_[inst.index].low, box_[inst.index].high)};
      case Op::BlockPosition: return {Bounds::between(0, kernel_.block[inst.index] - 1)};
      case Op::If: return branch(inst, operands[0]);
      case Op::For: return counted_loop(inst, operands);
      case Op::While: return open_loop(inst, operands);
      default: return unknown(inst.results);
    }
  }

  List access(const Inst& inst, const List& operands) {
    const ir::Buffer& buffer = kernel_.buffers[inst.index];
    if (buffer.space == ir::Space::Global) {
      const List indices(operands.begin(), operands.begin() + std::ssize(buffer.extents));
      const auto [place, is_new] = places_.try_emplace(&inst, reaches.size());
      if (is_new) reaches.push_back({&inst, indices});
      widen(reaches[place->second].indices, indices);
    }
    Bounds& content = contents_[inst.index];
    if (inst.op == Op::Load) return {content};
    content = inst.op == Op::Store ? hull(content, operands.back()) : Bounds::of(buffer.type);
    for (const ir::Block& region : inst.regions) run(region, unknown(region.arguments));
    return unknown(inst.results);
  }

  List branch(const Inst& inst, const Bounds& condition) {
    if (condition.low == condition.high) return run(inst.regions[condition.is(0)], {});
    std::array<List, 2> sides;
    for (int side = 0; side < 2; ++side) {
      run(inst.regions[side], {});
      for (const ir::Value value : inst.regions[side].yields)
        sides[side].push_back(given(inst.operands[0], side == 0, value));
    }
    widen(sides[0], sides[1]);
    return sides[0];
  }

  // The bounds of `value` where a comparison holds, or fails, as in `if d > 3; d = 3; end`.
  Bounds given(ir::Value condition, bool holds, ir::Value value, int depth = 2) const {
    const Bounds known = of({&value, 1}).front();
    const Inst* test = kernel_.definition(condition);
    if (!test || (test->op != Op::Lt && test->op != Op::Le)) return known;
    const List sides = of(test->operands);
    const Bounds::Real gap = is_integer(value.type) && holds == (test->op == Op::Lt) ? 1 : 0;
    const Inst* definition = kernel_.definition(value);
    Bounds other;
    if (value == test->operands[!holds]) {
      if (holds || !sides[holds].may_be_nan) other.high = sides[holds].high - gap;
    } else if (value == test->operands[holds]) {
      if (holds || !sides[!holds].may_be_nan) other.low = sides[!holds].low + gap;
    } else if (const std::optional<Bounds> mirrored = as_difference(value, *test, holds, condition)) {
      other = *mirrored;
    } else if (depth > 0 && definition && ir::is_arithmetic(definition->op)) {
      List operands;
      for (const ir::Value operand : definition->operands)
        operands.push_back(given(condition, holds, operand, depth - 1));
      other = bounds_of(definition->op, value.type, definition->operands.back().type, operands);
    }
    const Bounds both{std::max(known.low, other.low), std::min(known.high, other.high), known.may_be_nan};
    return both.low <= both.high ? both : known;
  }

  // The builder writes -(pos - 4) as 4 - pos, so a value may be a constant less a side of the test without
  // naming that side.
  std::optional<Bounds> as_difference(ir::Value value, const Inst& test, bool holds,
                                      ir::Value condition) const {
    for (const ir::Value side : test.operands) {
      if (side.is_constant() || side.type != value.type || !is_integer(side.type)) continue;
      ir::Linear sum = ir::Linear::of(kernel_, value);
      sum.add(ir::Linear::of(kernel_, side));
      if (!sum.terms.empty()) continue;
      const std::array operands{Bounds::between(sum.constant, sum.constant), given(condition, holds, side)};
      return bounds_of(Op::Sub, value.type, value.type, operands);
    }
    return std::nullopt;
  }

  List counted_loop(const Inst& inst, const List& operands) {
    const Bounds& first = operands[0];
    const Bounds& last = operands[1];
    List carried(operands.begin() + 2, operands.end());
    List results = carried;
    for (int round = 0; first.low + round <= last.high; ++round) {
      if (last.high - first.low >= most_rounds || steps_ > most_steps) {
        return any_round(inst, Bounds::between(first.low, last.high));
      }
      carried.insert(carried.begin(),
                     Bounds::between(first.low + round, std::min(first.high + round, last.high)));
      carried = run(inst.regions[0], carried);
      if (first.high + round <= last.low) results = carried;  // No position has stopped before this round.
      widen(results, carried);
    }
    return results;
  }

  List open_loop(const Inst& inst, List carried) {
    List results;
    for (int round = 0; round < most_rounds && steps_ <= most_steps; ++round) {
      carried = run(inst.regions[0], carried);
      const Bounds again = carried.front();
      carried.erase(carried.begin());
      if (again.is(1)) continue;
      if (results.empty()) results = carried;
      widen(results, carried);
      if (again.is(0)) return results;
    }
    return any_round(inst, std::nullopt);
  }

  List any_round(const Inst& inst, const std::optional<Bounds>& counter) {
    const ir::Block& body = inst.regions[0];
    ir::walk(body, [&](const Inst& inner) {
      if (ir::is_access(inner.op) && inner.op != Op::Load)
        contents_[inner.index] = Bounds::of(kernel_.buffers[inner.index].type);
    });
    List arguments = unknown(body.arguments);
    if (counter) arguments.front() = *counter;
    run(body, arguments);
    return unknown(inst.results);
  }

  const ir::Kernel& kernel_;
  std::span<const Bounds> params_;
  std::span<const ir::Interval> box_;
  List values_;
  List contents_;
  std::unordered_map<const Inst*, size_t> places_;  // In `reaches`.
  int64_t steps_ = 0;
};

}  // namespace

std::vector<Reach> find_reach(const ir::Kernel& kernel, std::span<const Bounds> params,
                              std::span<const Bounds> contents, std::span<const ir::Interval> box) {
  return Runner(kernel, params, contents, box).reaches;
}

}  // namespace qc::analysis
