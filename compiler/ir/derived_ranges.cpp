#include "compiler/ir/derived_ranges.h"

#include <algorithm>

namespace qc::ir {
namespace {

// What has been added to `from` to make `to`, also by loops on the way.
std::optional<Interval> gain(const Kernel& kernel, Value from, Value to) {
  if (from == to) return Interval{0, 0};
  const Inst* inst = to.id > from.id ? kernel.definition(to) : nullptr;
  if (!inst) return std::nullopt;
  if (inst->op == Op::For) {
    const size_t i = result_index(*inst, to);
    const std::optional<Interval> before = gain(kernel, from, ForOp(*inst).start()[i]);
    const std::optional<Interval> own = before ? total_gain(kernel, ForOp(*inst), i) : before;
    return before && own ? std::optional(unwrapped_range(Op::Add, std::array{*before, *own})) : std::nullopt;
  }
  if (inst->op != Op::Add && inst->op != Op::Sub) return std::nullopt;
  // The sum so far is the operand with no bounds.
  const bool is_second =
      inst->op == Op::Add && kernel.range(inst->operands[1]).low == Interval::of(to.type).low;
  const std::optional<Interval> before = gain(kernel, from, inst->operands[is_second]);
  if (!before) return before;
  return unwrapped_range(inst->op, std::array{*before, kernel.range(inst->operands[!is_second])});
}

bool reads_element(Op op) { return op == Op::Load || op == Op::LoadRun; }

Interval range_of_result(const Kernel& kernel, const Inst& inst, size_t i) {
  const Value result = inst.results[i];
  if (reads_element(inst.op)) return Interval::of(kernel.buffers[inst.buffer()].type);
  if (inst.op == Op::If) {
    const IfOp branch{inst};
    return hull(kernel.range(branch.then().yields[i]), kernel.range(branch.otherwise().yields[i]));
  }
  if (inst.op == Op::For) {
    const ForOp loop(inst);
    const std::optional<Interval> gain = total_gain(kernel, loop, i);
    return gain ? unwrapped_range(Op::Add, std::array{kernel.range(loop.start()[i]), *gain}) : Interval{};
  }
  if (!is_pure(inst.op)) return {};
  if (inst.op == Op::Iota) return {0, result.lanes - 1};
  if (inst.operands.empty()) return leaf_range(kernel, inst.op, inst.index);
  std::array<Interval, 3> ranges;
  std::ranges::transform(inst.operands, ranges.begin(), [&](Value operand) { return kernel.range(operand); });
  return result_range(inst.op, result.type, inst.operands.back().type,
                      std::span(ranges).first(inst.operands.size()));
}

// Of the counter of a For, the lane of Lanes, or the old element of a Modify.
Interval range_of_argument(const Kernel& kernel, const Inst& owner) {
  if (owner.op == Op::Lanes) return {0, owner.width() - 1};
  if (owner.op == Op::Modify) return Interval::of(kernel.buffers[owner.buffer()].type);
  return {kernel.range(ForOp(owner).first()).low, kernel.range(ForOp(owner).last()).high};
}

Interval& record(Kernel& kernel, Value value, const Interval& range) {
  const Interval all = Interval::of(value.type);
  return kernel.values[value.id].range = range.within(all) ? range : all;
}

}  // namespace

std::optional<Interval> total_gain(const Kernel& kernel, const ForOp& loop, size_t i) {
  const std::optional<Interval> each =
      loop.carried()[i].type == Type::I32 ? gain(kernel, loop.carried()[i], loop.next()[i]) : std::nullopt;
  const Interval span =
      unwrapped_range(Op::Sub, std::array{kernel.range(loop.last()), kernel.range(loop.first())});
  if (!each || !span.within(Interval::of(Type::I32))) return std::nullopt;
  return unwrapped_range(Op::Mul, std::array{*each, Interval{0, std::max<int64_t>(span.high + 1, 0)}});
}

Interval leaf_range(const Interface& kernel, Op op, int index) {
  constexpr int64_t greatest = std::numeric_limits<int32_t>::max();
  if (op == Op::Param) return kernel.params[index].range;
  if (op == Op::BlockPosition) return {0, kernel.block[index] - 1};
  if (op != Op::Position) return {0, greatest};
  const Size& extent = kernel.grid[index];
  const int64_t most = extent.is_constant() ? 1 : std::min(greatest, kernel.params[extent.param].range.high);
  return {0, std::min(greatest, most * extent.factor) - 1};
}

void derive_result_ranges(Kernel& kernel, const Inst& inst) {
  for (size_t i = 0; i < inst.results.size(); ++i) {
    const Interval range = record(kernel, inst.results[i], range_of_result(kernel, inst, i));
    if (inst.op == Op::For) record(kernel, ForOp(inst).carried()[i], range);
  }
}

void derive_ranges(Kernel& kernel, const Block& block, const Settle& settle) {
  for (const auto& inst : block.insts) {
    const ValueSpan carried = is_loop(inst->op) ? LoopOp{*inst}.carried() : ValueSpan{};
    for (const Value value : carried) record(kernel, value, {});
    for (const Block& region : inst->regions) {
      if (region.arguments.size() > carried.size()) {
        const Value own = region.arguments.front();
        settle(own, record(kernel, own, range_of_argument(kernel, *inst)));
      }
      derive_ranges(kernel, region, settle);
    }
    derive_result_ranges(kernel, *inst);
    for (const Value value : carried) settle(value, kernel.values[value.id].range);
    for (const Value value : inst->results) settle(value, kernel.values[value.id].range);
  }
}

}  // namespace qc::ir
