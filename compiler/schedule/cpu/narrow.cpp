#include "compiler/schedule/cpu/narrow.h"

#include <algorithm>

#include "compiler/ir/affine.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/derived_ranges.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int most_rounds = 8;
constexpr int64_t longest_step = 4;

Type narrowest(Interval range) {
  for (const Type type : {Type::U8, Type::I8, Type::I16, Type::U16}) {
    if (range.within(Interval::of(type))) return type;
  }
  return Type::I32;
}

// Whether neighbours in a row touch elements that lie close together.
bool steps_along_row(const Kernel& kernel, const Dependence& moves, Value offset) {
  return std::ranges::all_of(Affine::of(kernel, offset).terms, [&](const Affine::Term& term) {
    const Inst* widening = kernel.definition(term.value, Op::Convert);
    return !moves(term.value) ||
           (kernel.definition(widening ? widening->operands.front() : term.value, Op::Position) &&
            term.coefficient > 0 && term.coefficient <= longest_step);
  });
}

}  // namespace

// The builder bounds a loop's body before it knows what the loop carries. So the ranges are followed again:
// a sum is bounded by its rounds, and any other carried value widens type by type until a round stays within
// it.
LaneTypes::LaneTypes(const Kernel& kernel, int least_lanes)
    : kernel_(kernel), least_lanes_(least_lanes), ranges_(kernel.values.size()) {
  for (int round = 0; round < most_rounds; ++round) {
    has_widened_ = false;
    follow(kernel.body);
    if (!has_widened_) return;
  }
  std::ranges::fill(ranges_, std::nullopt);
}

Interval LaneTypes::range(Value value) const {
  return value.id < 0 ? kernel_.range(value) : ranges_[value.id].value_or(kernel_.range(value));
}

Interval LaneTypes::tightened(Value value, Interval range) const {
  return overlap(kernel_.range(value), range);
}

void LaneTypes::follow(const Block& block) {
  for (const auto& inst : block.insts) {
    if (is_loop(inst->op)) {
      follow_loop(*inst);
      continue;
    }
    for (const Block& region : inst->regions) follow(region);
    for (size_t i = 0; i < inst->results.size(); ++i) {
      const Value result = inst->results[i];
      if (!may_narrow(result)) continue;
      if (inst->op == Op::If) {
        const IfOp branch{*inst};
        ranges_[result.id] =
            tightened(result, hull(range(branch.then().yields[i]), range(branch.otherwise().yields[i])));
      } else if (is_arithmetic(inst->op)) {
        std::vector<Interval> ranges;
        ranges.reserve(inst->operands.size());
        for (const Value& operand : inst->operands) ranges.push_back(range(operand));
        ranges_[result.id] =
            tightened(result, result_range(inst->op, result.type, inst->operands.back().type, ranges));
      }
    }
  }
}

void LaneTypes::follow_loop(const Inst& inst) {
  const LoopOp loop{inst};
  std::vector<bool> is_sum(inst.results.size());
  for (size_t i = 0; i < inst.results.size(); ++i) {
    const Value carried = loop.carried()[i];
    if (!may_narrow(carried)) continue;
    const Interval start = range(loop.start()[i]);
    const std::optional<Interval> gain =
        loop.is_counted() ? total_gain(kernel_, ForOp(inst), i) : std::nullopt;
    const Interval all = gain ? unwrapped_range(Op::Add, std::array{start, *gain}) : Interval{};
    is_sum[i] = all.within(Interval::of(Type::I32));
    if (is_sum[i])
      ranges_[carried.id] = tightened(carried, all);
    else
      admit(carried, start);
  }
  follow(loop.body());
  for (size_t i = 0; i < inst.results.size(); ++i) {
    const Value carried = loop.carried()[i];
    if (!may_narrow(carried)) continue;
    if (!is_sum[i]) admit(carried, range(loop.next()[i]));
    ranges_[inst.results[i].id] = range(carried);
  }
}

void LaneTypes::admit(Value carried, Interval range) {
  std::optional<Interval>& known = ranges_[carried.id];
  range = tightened(carried, range);
  if (known && !range.within(*known)) {
    known = tightened(carried, Interval::of(narrowest(hull(*known, range))));
    has_widened_ = true;
  }
  if (!known) known = range;
}

Type LaneTypes::held(Value value) const { return may_narrow(value) ? narrowest(range(value)) : value.type; }

Type LaneTypes::working(const Inst& inst) const {
  const Value last = inst.operands.back();
  if (inst.op == Op::Broadcast) return held(inst.result());
  if (!may_narrow(last) || !is_arithmetic(inst.op)) return last.type;
  Interval all = hull(range(inst.operands.front()), range(last));
  if (is_comparison(inst.op)) return narrowest(all);
  all = hull(all, range(inst.result()));
  switch (inst.op) {
    // The low bits of these depend only on the low bits of their operands.
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Select: return held(inst.result());
    case Op::Min:
    case Op::Max: return narrowest(all);
    // The type must be signed, and processors have none of these for bytes.
    case Op::Abs: return all.within(Interval::of(Type::I16)) ? Type::I16 : Type::I32;
    case Op::Shl:
    case Op::Shr:
    case Op::Div:
    case Op::Rem: {
      const bool shifts = inst.op == Op::Shl || inst.op == Op::Shr;
      if (shifts ? !range(last).within(0, 15) : !last.is_constant() || last.bits <= 0) return Type::I32;
      return narrowest(hull(all, all.low < 0 ? Interval::of(Type::I16) : Interval::of(Type::U16)));
    }
    default: return Type::I32;
  }
}

int lane_bytes(const Kernel& kernel) {
  constexpr int word = 4;
  const auto is_narrow = [](const Buffer& buffer) { return buffer.read && byte_size(buffer.type) < word; };
  if (!kernel.block.empty() || !kernel.outputs.empty() || std::ranges::none_of(kernel.buffers, is_narrow))
    return word;
  const Dependence moves = Dependence::along_row(kernel);
  // The other integers that move are mostly indices, which need no lanes.
  const Dependence is_pixel(kernel,
                            [&](const Inst& inst) { return inst.op == Op::Load && moves(inst.result()); });
  const LaneTypes types(kernel, 1);
  int bytes = 1;
  const auto needs = [&](Type type) { bytes = std::max(bytes, std::min(byte_size(type), word)); };
  walk(kernel.body, [&](const Inst& inst) {
    if (inst.op == Op::Load || inst.op == Op::Store) {
      const AccessOp access{kernel, inst};
      if (access.buffer().space != Space::Global || !steps_along_row(kernel, moves, access.offset()))
        bytes = word;
      if (moves.any(inst.operands)) needs(access.buffer().type);
    } else if (!is_pure(inst.op) && (!is_control(inst.op) || (is_loop(inst.op) && moves.diverges(inst)))) {
      bytes = word;
    } else if (is_pure(inst.op) && is_pixel.any(inst.operands)) {
      needs(types.working(inst));
    }
    for (const Value& result : inst.results) {
      if (is_pixel(result) || (moves(result) && is_float(result.type))) needs(types.held(result));
    }
  });
  return bytes;
}

}  // namespace qc::schedule::cpu
