#include "compiler/analysis/corners.h"

#include <algorithm>

#include "compiler/ir/views.h"

namespace qc::analysis {
namespace {

using namespace ir;

// With these, no sum of bounds overflows.
constexpr int64_t largest_coefficient = 1 << 24;
constexpr int64_t useless_slack = 1 << 30;
constexpr int deepest_expression = 24;

Value wide(int64_t value) { return integer(value, Type::I64); }

Interface with_two_positions(Interface interface) {
  const std::vector<Size> grid = interface.grid;
  interface.grid.insert(interface.grid.end(), grid.begin(), grid.end());
  return interface;
}

}  // namespace

CornerBounds::CornerBounds(const Kernel& kernel) : corners(with_two_positions(kernel)), kernel_(kernel) {}

// Operands have lower ids than their results, so one pass in order settles all.
CornerBounds::Facts& CornerBounds::facts(Value value) {
  while (std::ssize(facts_) <= value.id) {
    const Inst* inst = kernel_.definition({.id = static_cast<int>(facts_.size())});
    const bool computes = inst && is_arithmetic(inst->op) && inst->op != Op::AllAgree;
    Facts own{computes || (inst && inst->op == Op::Param), inst && inst->op == Op::Position};
    for (const Value operand : computes ? ValueSpan(inst->operands) : ValueSpan()) {
      own.is_uniform = own.is_uniform && is_uniform(operand);
      own.moves = own.moves || moves(operand);
    }
    facts_.push_back(own);
  }
  return facts_[value.id];
}

bool CornerBounds::is_uniform(Value value) { return value.is_constant() || facts(value).is_uniform; }
bool CornerBounds::moves(Value value) { return !value.is_constant() && facts(value).moves; }

Value CornerBounds::copy_uniform(Value value) {
  if (value.is_constant()) return value;
  if (const Value known = facts(value).copy) return known;
  const Inst& inst = *kernel_.definition(value);
  std::array<Value, 3> operands;
  std::ranges::transform(inst.operands, operands.begin(),
                         [&](Value operand) { return copy_uniform(operand); });
  const Value copy = inst.op == Op::Param     ? corners.leaf(Op::Param, inst.param())
                     : inst.op == Op::Convert ? corners.convert(operands[0], value.type)
                     : inst.op == Op::Bitcast ? corners.bitcast(operands[0], value.type)
                                              : corners.op(inst.op, operands[0], operands[1], operands[2]);
  return facts(value).copy = copy;
}

void CornerBounds::need(Values& needs, Value margin) const {
  if (corners.kernel().range(margin).low < 0 && std::ranges::count(needs, margin) == 0)
    needs.push_back(margin);
}

void CornerBounds::need_int(Values& needs, Value low, Value high) {
  const Interval all = Interval::of(Type::I32);
  if (corners.kernel().range(low).low < all.low) need(needs, corners.sub(low, wide(all.low)));
  if (corners.kernel().range(high).high > all.high) need(needs, corners.sub(wide(all.high), high));
}

// The least of the sum times `sign`.
std::optional<CornerBounds::Bound> CornerBounds::least(const Sum& sum, int64_t sign) {
  if (!Interval{sum.form.constant, sum.form.constant}.within(-useless_slack * 4, useless_slack * 4))
    return std::nullopt;
  Bound bound{wide(sign * sum.form.constant), sum.needs};
  for (const auto& [term, coefficient] : sum.form.terms) {
    if (coefficient > largest_coefficient || coefficient < -largest_coefficient) return std::nullopt;
    const std::optional<Ends> both = term_ends(term);
    if (!both) return std::nullopt;
    const Bound& end = sign * coefficient > 0 ? both->low : both->high;
    bound.value = corners.add(bound.value, corners.mul(end.value, sign * coefficient));
    bound.slack = std::min(bound.slack + end.slack * std::abs(coefficient), useless_slack);
    for (const Value margin : end.needs) need(bound.needs, margin);
  }
  return bound;
}

// A sum that may well wrap stays one term.
std::optional<CornerBounds::Sum> CornerBounds::as_sum(Value value) {
  if (value.type != Type::I32 && value.type != Type::I64) return std::nullopt;
  Sum sum{Affine::of(kernel_, value)};
  if (sum.form.coefficient(value) != 0) return sum;
  const std::optional<Bound> low = least(sum, 1);
  const std::optional<Bound> negated_high = least(sum, -1);
  if (!low || !negated_high || std::max(low->slack, negated_high->slack) >= useless_slack)
    return Sum{Affine::of_unknown(value)};
  sum.needs = low->needs;
  for (const Value margin : negated_high->needs) need(sum.needs, margin);
  need_int(sum.needs, low->value, corners.op(Op::Neg, negated_high->value));
  return sum;
}

std::optional<CornerBounds::Ends> CornerBounds::ends(Value value) {
  if (value.is_constant() && kernel_.range(value).within(Interval::of(Type::I32)))
    return Ends{{wide(value.bits)}, {wide(value.bits)}};
  const std::optional<Sum> sum = value.is_constant() ? std::nullopt : as_sum(value);
  std::optional<Bound> low = sum ? least(*sum, 1) : std::nullopt;
  std::optional<Bound> high = sum ? least(*sum, -1) : std::nullopt;
  if (!low || !high) return std::nullopt;
  high->value = corners.op(Op::Neg, high->value);
  return Ends{*low, *high};
}

std::optional<CornerBounds::Ends> CornerBounds::term_ends(Value term) {
  if (const auto known = ends_.find(term.id); known != ends_.end()) return known->second;
  std::optional<Ends> result;
  if (is_uniform(term)) {
    Bound same{corners.convert(copy_uniform(term), Type::I64)};
    need_int(same.needs, same.value, same.value);
    result = {same, same};
  } else if (depth_ < deepest_expression) {
    ++depth_;
    result = ends_from_operands(term);
    --depth_;
  }
  if (const Interval range = kernel_.range(term); !result && range.within(Interval::of(Type::I32))) {
    const int64_t slack = std::min(range.high - range.low, useless_slack);
    result = {{wide(range.low), {}, slack}, {wide(range.high), {}, slack}};
  }
  return ends_[term.id] = result;
}

std::optional<CornerBounds::Ends> CornerBounds::ends_from_operands(Value term) {
  if (const Inst* loop = counted_by(kernel_, term)) {
    const std::optional<Ends> first = ends(ForOp(*loop).first());
    const std::optional<Ends> last = ends(ForOp(*loop).last());
    return first && last ? std::optional(Ends{first->low, last->high}) : std::nullopt;
  }
  const Inst* inst = kernel_.definition(term);
  if (!inst) return std::nullopt;
  const Op op = inst->op;
  if (op == Op::Position) {
    const auto corner = [&](size_t d) {
      return Bound{corners.convert(corners.leaf(op, static_cast<int>(d)), Type::I64)};
    };
    return Ends{corner(inst->dimension()), corner(inst->dimension() + kernel_.grid.size())};
  }
  if (op == Op::Convert) return ends(inst->operands.front());
  const bool divides = (op == Op::Div || op == Op::Shr) && inst->operands.back().is_constant() &&
                       inst->operands.back().bits > 0 && (op == Op::Div || inst->operands.back().bits < 32);
  if (!divides && op != Op::Min && op != Op::Max && op != Op::Mul) return std::nullopt;
  const std::optional<Ends> x = ends(inst->operands.front());
  const std::optional<Ends> y = ends(inst->operands.back());
  if (!x || !y) return std::nullopt;

  // These rise with their operands, a product if neither is negative. The others are cheaper in 32 bits.
  const auto apply = [&](const Bound& left, const Bound& right, Op cut_short) {
    const Type type = op == Op::Mul ? Type::I64 : Type::I32;
    const Value value = corners.op(op, corners.convert(left.value, type), corners.convert(right.value, type));
    Bound bound{corners.convert(value, Type::I64), left.needs,
                op == cut_short ? std::min(left.slack, right.slack) : std::max(left.slack, right.slack)};
    for (const Value margin : right.needs) need(bound.needs, margin);
    return bound;
  };
  Ends result{apply(x->low, y->low, Op::Max), apply(x->high, y->high, Op::Min)};
  if (op != Op::Mul) return result;
  const auto may_be_positive = [&](const Ends& factor) {
    return corners.kernel().range(factor.low.value).high >= 0;
  };
  if (!may_be_positive(*x) || !may_be_positive(*y) || result.low.slack + result.high.slack > 0)
    return std::nullopt;
  Values needs = result.low.needs;
  for (const Value margin : result.high.needs) need(needs, margin);
  need(needs, x->low.value);
  need(needs, y->low.value);
  need_int(needs, result.low.value, result.high.value);
  result.low.needs = result.high.needs = needs;
  return result;
}

std::optional<CornerBounds::Bound> CornerBounds::least_difference(Value a, Value b) {
  std::optional<Sum> left = as_sum(a);
  const std::optional<Sum> right = as_sum(b);
  const std::optional<Affine> form = left && right ? combine(1, left->form, -1, right->form) : std::nullopt;
  if (!left || !right || !form) return std::nullopt;
  left->form = *form;
  for (const Value margin : right->needs) need(left->needs, margin);
  return least(*left, 1);
}

}  // namespace qc::analysis
