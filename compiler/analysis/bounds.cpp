#include "compiler/analysis/bounds.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/views.h"

namespace qc::analysis {
namespace {

using namespace ir;

// The whole numbers that a type holds and computes with exactly.
Interval exact_range(Type type) {
  const int64_t limit = int64_t{1} << (type == Type::F32 ? 24 : type == Type::F64 ? 53 : 59);
  return byte_size(type) < 8 && is_integer(type) ? Interval::of(type)
                                                 : Interval{type == Type::U64 ? 0 : -limit, limit};
}

std::optional<Affine> constant_form(const Interval& range, Type type) {
  if (!range.is_single()) return std::nullopt;
  if (is_integer(type)) return Affine::of_constant(range.low);
  const double real = range.least();
  const bool is_whole = !range.may_be_nan && real == std::trunc(real) &&
                        std::abs(real) <= static_cast<double>(exact_range(type).high);
  return is_whole ? std::optional(Affine::of_constant(static_cast<int64_t>(real))) : std::nullopt;
}

Interval as_whole_numbers(const Interval& range, Type type) {
  return is_float(type)
             ? Interval{static_cast<int64_t>(range.least()), static_cast<int64_t>(range.greatest())}
             : range;
}

// A zero may be either of two floats.
std::optional<Number> only_number(const Interval& range, Type type) {
  if (!range.is_single() || (is_float(type) && (range.may_be_nan || range.low == 0))) return std::nullopt;
  return is_float(type) ? Number::of_real(range.least(), type) : Number::of_integer(range.low, type);
}

}  // namespace

std::optional<Bounds::Facts>& Bounds::entry(Value value) {
  if (value.id >= std::ssize(facts_)) facts_.resize(kernel.values.size());
  return facts_[value.id];
}

const Bounds::Facts& Bounds::facts(Value value) {
  std::optional<Facts>& known = entry(value);
  return known ? *known : known.emplace(derive(value));
}

void Bounds::assume(Value value, const Interval& range) { entry(value) = unknown(value, range); }

void Bounds::renew(Value value) { entry(value) = derive(value); }

Interval Bounds::interval(Value value) {
  return value.is_constant() ? Interval::of(value.number()) : facts(value).range;
}

std::optional<Affine> Bounds::affine(Value value) {
  return value.is_constant() ? constant_form(interval(value), value.type) : facts(value).form;
}

Affine Bounds::form(Value integer) { return affine(integer).value_or(Affine::of_unknown(integer)); }

std::optional<Affine> Bounds::difference(Value a, Value b) {
  const std::optional<Affine> left = affine(a);
  const std::optional<Affine> right = left ? affine(b) : left;
  return left && right ? combine(1, *left, -1, *right) : std::nullopt;
}

Interval Bounds::interval(const Affine& form) {
  __int128 low = form.constant;
  __int128 high = low;
  for (const auto [unknown, coefficient] : form.terms) {
    const Interval range = as_whole_numbers(interval(unknown), unknown.type);
    low += __int128{coefficient} * (coefficient > 0 ? range.low : range.high);
    high += __int128{coefficient} * (coefficient > 0 ? range.high : range.low);
    if (low < Interval{}.low || high > Interval{}.high) return {};
  }
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

std::optional<std::array<Value, 2>> Bounds::as_extreme(Value value, bool is_least) {
  const Inst* inst = kernel.definition(value);
  if (inst && inst->op == (is_least ? Op::Min : Op::Max))
    return std::array{inst->operands[0], inst->operands[1]};
  const Inst* test =
      inst && inst->op == Op::Select ? kernel.definition(SelectOp{*inst}.condition()) : nullptr;
  if (!test || (test->op != Op::Lt && test->op != Op::Le)) return std::nullopt;
  const std::array sides{SelectOp{*inst}.side(true), SelectOp{*inst}.side(false)};
  const std::optional<Affine> room = difference(test->operands[1], test->operands[0]);
  const std::optional<Affine> rise = difference(sides[is_least], sides[!is_least]);
  if (!room || !rise || room->terms != rise->terms) return std::nullopt;
  const int64_t shift = rise->constant - room->constant;
  return shift == 0 || shift == (test->op == Op::Lt ? -1 : 1) ? std::optional(sides) : std::nullopt;
}

Interval Bounds::by_cases(const Affine& form, int depth) {
  const Interval plain = interval(form);
  for (const auto& [term, coefficient] : form.terms) {
    for (const bool is_least : {true, false}) {
      const auto operands = depth > 0 ? as_extreme(term, is_least) : std::nullopt;
      if (!operands) continue;
      const auto with = [&, term = term, times = coefficient](Value operand) {
        const std::optional<Affine> change = difference(operand, term);
        const std::optional<Affine> other = change ? combine(1, form, times, *change) : std::nullopt;
        return other ? by_cases(*other, depth - 1) : Interval{};
      };
      const std::array cases{with(operands->front()), with(operands->back())};
      return overlap(plain, unwrapped_range(is_least == (coefficient > 0) ? Op::Min : Op::Max, cases));
    }
  }
  return plain;
}

Interval Bounds::trips(const Inst& loop) {
  std::optional<Affine> count = difference(ForOp(loop).last(), ForOp(loop).first());
  if (!count) return {};
  ++count->constant;
  return by_cases(*count);
}

Bounds::Facts Bounds::unknown(Value value, const Interval& range) {
  const bool stands_for_itself = !range.is_single() && is_integer(value.type) && value.type != Type::U64;
  return {range, stands_for_itself ? Affine::of_unknown(value) : constant_form(range, value.type)};
}

Bounds::Facts Bounds::derive(Value value) {
  if (const std::optional<Interval> range = box_ ? box_(value) : std::nullopt) return unknown(value, *range);
  const Inst* inst = kernel.definition(value);
  std::optional<Affine> form = inst ? linear_form(*inst, value) : std::nullopt;
  const Interval range = form ? interval(*form) : Interval{};
  if (!range.within(exact_range(value.type))) {
    Facts facts = unknown(value, overlap(range_from_operands(value), kernel.range(value)));
    const bool picks_a_whole_float = is_float(value.type) && inst &&
                                     (inst->op == Op::Min || inst->op == Op::Max) &&
                                     difference(inst->operands.front(), inst->operands.back());
    if (picks_a_whole_float && !facts.form) facts.form = Affine::of_unknown(value);
    return facts;
  }
  if (is_integer(value.type)) return {range, std::move(form)};
  return {Interval::of_reals(static_cast<double>(range.low), static_cast<double>(range.high)),
          std::move(form)};
}

// The form that the operation has if it neither wraps nor rounds.
std::optional<Affine> Bounds::linear_form(const Inst& inst, Value value) {
  if (inst.op == Op::Select || inst.op == Op::If) {
    const Interval truth = interval(inst.operands.front());
    return truth.is_single() ? affine(chosen(inst, value, truth.is(1))) : std::nullopt;
  }
  const bool keeps_whole =
      inst.op == Op::Convert || inst.op == Op::Floor || inst.op == Op::Ceil || inst.op == Op::Round;
  if (!keeps_whole && inst.op > Op::Max) return std::nullopt;
  std::optional<Affine> a = affine(inst.operands.front());
  std::optional<Affine> b = a ? affine(inst.operands.back()) : a;
  if (!a || !b || keeps_whole) return b;
  switch (inst.op) {
    case Op::Add: return combine(1, *a, 1, *b);
    case Op::Sub: return combine(1, *a, -1, *b);
    case Op::Neg: return combine(-1, *a, 0, {});
    case Op::Mul:
      if (!a->is_constant() && !b->is_constant()) return std::nullopt;
      return a->is_constant() ? combine(a->constant, *b, 0, {}) : combine(b->constant, *a, 0, {});
    case Op::Abs:
      return interval(*a).low >= 0 ? a : interval(*a).high <= 0 ? combine(-1, *a, 0, {}) : std::nullopt;
    case Op::Rem: return interval(*a).low >= 0 && interval(*a).high < interval(*b).low ? a : std::nullopt;
    case Op::Min:
    case Op::Max: {
      const std::optional<Affine> rise = combine(1, *b, -1, *a);
      const Interval range = rise ? by_cases(*rise) : Interval{};
      if (range.low < 0 && range.high > 0) return std::nullopt;
      return (range.low >= 0) == (inst.op == Op::Min) ? a : b;
    }
    default: return std::nullopt;
  }
}

Interval Bounds::range_from_operands(Value value) {
  if (const Inst* loop = counted_by(kernel, value)) {
    const int64_t first = interval(ForOp(*loop).first()).low;
    return {first, std::max(first, interval(ForOp(*loop).last()).high)};
  }
  const Inst* inst = kernel.definition(value);
  if (inst && (inst->op == Op::Select || inst->op == Op::If)) {
    const Value condition = inst->operands.front();
    if (const Interval truth = interval(condition); truth.is_single())
      return interval(chosen(*inst, value, truth.is(1)));
    return hull(given(condition, true, chosen(*inst, value, true)),
                given(condition, false, chosen(*inst, value, false)));
  }
  if (!inst || !is_arithmetic(inst->op)) return Interval::of(value.type);
  const Value left = inst->operands.front();
  const Value right = inst->operands.back();
  // Either answer of an AllAgree leads to the same results.
  if (inst->op == Op::AllAgree) return interval(left);
  if (inst->op == Op::Offset)
    return result_range(inst->op, value.type, value.type,
                        std::array{interval(left), interval(inst->operands[1]), interval(right)});
  std::array ranges{interval(left), interval(right)};
  if (const std::optional<Affine> excess = is_comparison(inst->op) ? difference(left, right) : std::nullopt)
    return result_range(inst->op, Type::Bool, Type::I64, std::array{interval(*excess), Interval{0, 0}});
  const std::optional<Number> a = only_number(ranges[0], left.type);
  const std::optional<Number> b = only_number(ranges[1], right.type);
  // A product may be fused with a sum, and so not be rounded.
  if (a && b && !(inst->op == Op::Mul && is_float(value.type)))
    return Interval::of(evaluate(inst->op, value.type, std::array{*a, *b}));
  return result_range(inst->op, value.type, right.type, ranges);
}

Interval Bounds::given(Value condition, bool holds, Value value, int depth) {
  Interval range = interval(value);
  const Inst* test = value.is_constant() ? nullptr : kernel.definition(condition);
  if (!test) return range;
  if (test->op == Op::Not) return given(test->operands.front(), !holds, value, depth);
  if (test->op == (holds ? Op::And : Op::Or) && depth > 0) {
    return overlap(given(test->operands.front(), holds, value, depth - 1),
                   given(test->operands.back(), holds, value, depth - 1));
  }
  if (test->op != Op::Lt && test->op != Op::Le) return range;
  range = overlap(range, given_comparison(*test, holds, value));
  const Inst* inst = depth > 0 ? kernel.definition(value) : nullptr;
  if (!inst || !is_arithmetic(inst->op) || inst->op == Op::AllAgree) return range;
  std::vector<Interval> operands;
  operands.reserve(inst->operands.size());
  for (const Value operand : inst->operands) operands.push_back(given(condition, holds, operand, depth - 1));
  return overlap(range, result_range(inst->op, value.type, inst->operands.back().type, operands));
}

Interval Bounds::given_comparison(const Inst& test, bool holds, Value value) {
  const Value less = test.operands[!holds];
  const Value greater = test.operands[holds];
  Interval range;
  if (is_float(value.type)) {
    // A NaN fails any comparison.
    if (value == less && (holds || !interval(greater).may_be_nan)) range.high = interval(greater).high;
    if (value == greater && (holds || !interval(less).may_be_nan)) range.low = interval(less).low;
    return range;
  }
  // The test says that `room` is at least `gap`. So the value is at most value + room - gap, which is tight
  // when the two cancel; and at least value - room + gap.
  const int64_t gap = holds == (test.op == Op::Lt);
  const std::optional<Affine> room = difference(greater, less);
  const std::optional<Affine> own = affine(value);
  if (!room || !own) return range;
  if (const std::optional<Affine> most = combine(1, *own, 1, *room, -gap)) range.high = interval(*most).high;
  if (const std::optional<Affine> least = combine(1, *own, -1, *room, gap)) range.low = interval(*least).low;
  return range.low <= range.high ? range : Interval{};
}

}  // namespace qc::analysis
