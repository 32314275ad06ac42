#include "compiler/analysis/ranges.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/ir/interval.h"

namespace qc::analysis {
namespace {

using ir::Inst;
using ir::Interval;
using ir::Op;
using ir::Value;

constexpr int64_t largest_bound = int64_t{1} << 59;
constexpr double guessed_trips = 16;
constexpr int deepest_span = 8;

// The whole numbers that a type holds and computes with exactly.
Interval exact_range(Type type) {
  const int64_t limit = type == Type::F32   ? int64_t{1} << 24
                        : type == Type::F64 ? int64_t{1} << 53
                                            : largest_bound;
  return byte_size(type) < 8 && is_integer(type) ? Interval::of(type)
                                                 : Interval{type == Type::U64 ? 0 : -limit, limit};
}

std::optional<Affine> constant_form(const Number& number) {
  const Interval range = exact_range(number.type);
  const double real = number.as_double();
  if (real != std::trunc(real) || real < static_cast<double>(range.low) ||
      real > static_cast<double>(range.high))
    return std::nullopt;
  return Affine{is_integer(number.type) ? number.integer : static_cast<int64_t>(real)};
}

}  // namespace

std::optional<Affine> Ranges::affine(Value value) {
  if (value.is_constant()) return constant_form(value.number());
  if (const auto found = forms_.find(value.id); found != forms_.end()) return found->second;
  std::optional<Affine> result = derive(value);
  if (!result && is_integer(value.type) && value.type != Type::U64) {
    unknowns_[value.id] = describe(value);
    const Interval range = unknowns_[value.id].interval;
    result = range.low == range.high ? Affine{range.low} : Affine::of_unknown(value.id);
  }
  return forms_[value.id] = std::move(result);
}

Affine Ranges::form(Value integer) {
  return integer.is_constant() ? Affine{integer.bits} : affine(integer).value();
}

std::optional<Affine> Ranges::derive(Value value) {
  if (const std::optional<Number> number = known(value)) return constant_form(*number);
  const Inst* inst = kernel.definition(value);
  std::optional<Affine> result = inst ? linear(*inst, value) : std::nullopt;
  return result && interval(*result).within(exact_range(value.type)) ? result : std::nullopt;
}

// The form that the operation has if it neither wraps nor rounds.
std::optional<Affine> Ranges::linear(const Inst& inst, Value value) {
  if (inst.op == Op::Select || inst.op == Op::If) {
    const Interval truth = interval(inst.operands[0]);
    if (truth.low != truth.high) return std::nullopt;
    const int side = truth.low ? 0 : 1;
    return affine(inst.op == Op::If ? inst.regions[side].yields[result_index(inst, value)]
                                    : inst.operands[1 + side]);
  }
  const bool keeps_whole =
      inst.op == Op::Convert || inst.op == Op::Floor || inst.op == Op::Ceil || inst.op == Op::Round;
  if (!keeps_whole && inst.op > Op::Max) return std::nullopt;
  const std::optional<Affine> a = affine(inst.operands.front());
  std::optional<Affine> b = a ? affine(inst.operands.back()) : a;
  if (!b || keeps_whole) return b;
  switch (inst.op) {
    case Op::Add: return combine(1, *a, 1, *b);
    case Op::Sub: return combine(1, *a, -1, *b);
    case Op::Neg: return combine(-1, *a, 0, {});
    case Op::Mul:
      if (!a->is_constant() && !b->is_constant()) return std::nullopt;
      return a->is_constant() ? combine(a->constant, *b, 0, {}) : combine(b->constant, *a, 0, {});
    case Op::Rem: return interval(*a).low >= 0 && interval(*a).high < interval(*b).low ? a : std::nullopt;
    case Op::Min:
    case Op::Max: {
      const std::optional<bool> ascends = ir::decide(Op::Le, interval(*a), interval(*b));
      return !ascends ? std::nullopt : *ascends == (inst.op == Op::Min) ? a : b;
    }
    default: return std::nullopt;
  }
}

Ranges::Unknown Ranges::describe(Value value) {
  const Inst& inst = *kernel.values[value.id].definition;
  const Affine self = Affine::of_unknown(value.id);
  Unknown unknown{Interval::of(value.type)};
  Interval& range = unknown.interval;
  if (kernel.values[value.id].is_argument) {
    if (inst.op != Op::For || value != inst.regions[0].arguments[0]) return unknown;
    range.low = interval(inst.operands[0]).low;
    range.high = std::max(range.low, interval(inst.operands[1]).high);
  } else if (inst.op == Op::Load) {
    range = Interval::of(kernel.buffers[inst.index].type);
  } else if (inst.op == Op::If) {
    const size_t i = result_index(inst, value);
    const std::array sides{Interval{}, interval(inst.regions[0].yields[i]),
                           interval(inst.regions[1].yields[i])};
    range = ir::result_range(Op::Select, value.type, sides);
  } else if (ir::is_comparison(inst.op)) {
    range = compare(inst);
  } else if (inst.op == Op::Not && value.type == Type::Bool) {
    range = {1 - interval(inst.operands[0]).high, 1 - interval(inst.operands[0]).low};
  } else if (inst.op == Op::Convert && is_float(inst.operands[0].type)) {
    const auto whole = [&](double real) {
      return ir::evaluate(Op::Convert, value.type, std::array{Number::of_real(real, Type::F64)}).integer;
    };
    if (const std::optional<Span> reals = span(inst.operands[0]))
      range = {whole(reals->low), whole(reals->high)};
  } else if (ir::is_arithmetic(inst.op)) {
    std::vector<Interval> operands;
    for (const Value& operand : inst.operands) operands.push_back(interval(operand));
    range = ir::result_range(inst.op, value.type, operands);
    for (const Value& operand : inst.operands) {
      if (inst.op == Op::Min) unknown.relations.require(self, form(operand));
      if (inst.op == Op::Max) unknown.relations.require(form(operand), self);
    }
  }
  return unknown;
}

Interval Ranges::compare(const Inst& comparison) {
  const std::optional<Affine> a = affine(comparison.operands[0]);
  const std::optional<Affine> b = a ? affine(comparison.operands[1]) : a;
  const std::optional<Affine> difference = b ? combine(1, *a, -1, *b) : b;
  const std::optional<bool> answer =
      difference ? ir::decide(comparison.op, interval(*difference), {0, 0}) : std::nullopt;
  return answer ? Interval{*answer, *answer} : Interval{0, 1};
}

// Bounds on a float that is not a NaN. Sums are left out, since a fused multiply-add may round them
// otherwise.
std::optional<Ranges::Span> Ranges::span(Value real, int depth) {
  if (const std::optional<Affine> whole = affine(real))
    return Span{static_cast<double>(interval(*whole).low), static_cast<double>(interval(*whole).high)};
  if (const std::optional<Number> number = known(real))
    return std::isnan(number->real) ? std::nullopt : std::optional(Span{number->real, number->real});
  const Inst* inst = depth < deepest_span ? kernel.definition(real) : nullptr;
  if (!inst) return std::nullopt;
  const Op op = inst->op;
  const bool ignores_nan = op == Op::Min || op == Op::Max;
  if (!ignores_nan && op != Op::Mul && op != Op::Div && op != Op::Floor && op != Op::Ceil && op != Op::Round)
    return std::nullopt;
  const std::optional<Span> a = span(inst->operands.front(), depth + 1);
  const std::optional<Span> b = inst->operands.size() > 1 ? span(inst->operands[1], depth + 1) : a;
  if (ignores_nan ? !a && !b : !a || !b || (op == Op::Div && b->low <= 0)) return std::nullopt;
  const Span all{-HUGE_VAL, HUGE_VAL};
  Span result{HUGE_VAL, -HUGE_VAL};
  for (const double x : {a.value_or(all).low, a.value_or(all).high}) {
    for (const double y : {b.value_or(all).low, b.value_or(all).high}) {
      if (!ignores_nan && !(std::isfinite(x) && std::isfinite(y))) return std::nullopt;
      const std::array operands{Number::of_real(x, real.type), Number::of_real(y, real.type)};
      const double corner =
          ir::evaluate(op, real.type, std::span(operands).first(inst->operands.size())).real;
      result = {std::min(result.low, corner), std::max(result.high, corner)};
    }
  }
  return result;
}

Interval Ranges::interval(const Affine& form) const {
  __int128 low = form.constant;
  __int128 high = low;
  for (const auto [unknown, coefficient] : form.terms) {
    const Interval& range = unknowns_.at(unknown).interval;
    low += __int128{coefficient} * (coefficient > 0 ? range.low : range.high);
    high += __int128{coefficient} * (coefficient > 0 ? range.high : range.low);
    if (low < Interval{}.low || high > Interval{}.high) return {};
  }
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

Interval Ranges::interval(Value value) {
  const std::optional<Affine> whole = affine(value);
  return whole ? interval(*whole) : Interval{};
}

void Ranges::assume(Value condition, bool holds, System& system) {
  const Interval truth = interval(condition);
  if (truth.low == truth.high) return system.require({truth.low != holds}, {});
  const Inst* inst = kernel.definition(condition);
  if (!inst) return;
  if (ir::is_comparison(inst->op)) return assume_comparison(*inst, holds, system);
  if (inst->op == Op::Not || inst->op == (holds ? Op::And : Op::Or)) {
    for (const Value& operand : inst->operands) assume(operand, holds != (inst->op == Op::Not), system);
  }
  // `a && b` is a branch when b loads.
  for (int side = 0; inst->op == Op::If && side < 2; ++side) {
    const size_t i = result_index(*inst, condition);
    if (!inst->regions[1 - side].yields[i].is(!holds)) continue;
    assume(inst->operands[0], side == 0, system);
    assume(inst->regions[side].yields[i], holds, system);
  }
}

void Ranges::assume_comparison(const Inst& comparison, bool holds, System& system) {
  const std::optional<Affine> a = affine(comparison.operands[0]);
  const std::optional<Affine> b = a ? affine(comparison.operands[1]) : a;
  if (!b) return;
  const bool is_strict = comparison.op == Op::Lt;
  if (is_strict || comparison.op == Op::Le)
    return holds ? system.require(*a, *b, is_strict) : system.require(*b, *a, !is_strict);
  if (holds == (comparison.op == Op::Eq)) {
    system.require(*a, *b);
    system.require(*b, *a);
  } else if (const std::optional<Affine> difference = combine(1, *a, -1, *b)) {
    if (interval(*difference).low == 0) system.require(*b, *a, 1);
    if (interval(*difference).high == 0) system.require(*a, *b, 1);
  }
}

System Ranges::conditions(const Inst& inst) {
  System system;
  for (Outline::Place at = outline.place(inst); at.owner; at = outline.place(*at.owner)) {
    if (at.owner->op == Op::If) assume(at.owner->operands[0], at.region == 0, system);
    if (at.owner->op != Op::For) continue;
    const Affine counter = form(at.owner->regions[0].arguments[0]);
    system.require(form(at.owner->operands[0]), counter);
    system.require(counter, form(at.owner->operands[1]));
  }
  return system;
}

void Ranges::complete(System& system) {
  std::set<int> seen;
  for (size_t i = 0; i < system.forms.size(); ++i) {
    for (const Affine::Term& term : std::vector(system.forms[i].terms)) {
      if (!seen.insert(term.unknown).second) continue;
      const auto& [range, relations] = unknowns_.at(term.unknown);
      system.require({range.low}, Affine::of_unknown(term.unknown));
      system.require(Affine::of_unknown(term.unknown), {range.high});
      system.forms.insert(system.forms.end(), relations.forms.begin(), relations.forms.end());
    }
  }
}

bool Ranges::proves_within(const Inst& inst, const Affine& form, int64_t low, int64_t high) {
  const auto rules_out = [&](const Affine& less, const Affine& greater) {
    System system = conditions(inst);
    system.require(less, greater, 1);
    complete(system);
    return !system.may_hold();
  };
  const Interval range = interval(form);
  return (range.low >= low || rules_out(form, {low})) && (range.high <= high || rules_out({high}, form));
}

Interval Ranges::trips(const Inst& loop) {
  const std::optional<Affine> count = combine(1, form(loop.operands[1]), -1, form(loop.operands[0]), 1);
  return count ? interval(*count) : Interval{};
}

double Ranges::usual_trips(const Inst& loop) {
  if (loop.op != Op::For) return guessed_trips;
  const Interval range = trips(loop);
  if (range.low == range.high) return std::max(0.0, static_cast<double>(range.low));
  if (!range.within(-exact_range(Type::F32).high, exact_range(Type::F32).high)) return guessed_trips;
  return static_cast<double>(std::max<int64_t>(range.low, 0) + std::max<int64_t>(range.high, 0)) / 2;
}

double Ranges::work(const Inst& inst) {
  constexpr double transcendental = 8;
  if (inst.op == Op::If) return 1 + std::max(work(inst.regions[0]), work(inst.regions[1]));
  if (!inst.regions.empty()) return usual_trips(inst) * (1 + work(inst.regions[0]));
  return ir::is_transcendental(inst.op) ? transcendental : 1;
}

double Ranges::work(const ir::Block& block) {
  double total = 0;
  for (const auto& inst : block.insts) total += work(*inst);
  return total;
}

}  // namespace qc::analysis
