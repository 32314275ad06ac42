#include "compiler/analysis/counted.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"

namespace qc::analysis {
namespace {

using namespace ir;

constexpr int64_t largest_step = 1 << 20;
constexpr int deepest_choice = 8;
constexpr size_t most_answers = 12;
constexpr size_t most_followed = 64;

bool is_choice(const Inst* inst) { return inst && (inst->op == Op::Select || inst->op == Op::If); }

// A round of a loop in which some tests have given answers.
struct Case {
  const Kernel& kernel;
  std::vector<std::pair<Value, bool>> answers;

  Case with(Value test, bool holds) const {
    Case narrower = *this;
    narrower.answers.emplace_back(test, holds);
    const Inst* inst = answers.size() < most_answers ? kernel.definition(test) : nullptr;
    if (!inst) return narrower;
    if (inst->op == Op::Not) return narrower.with(inst->operands[0], !holds);
    if (inst->op != (holds ? Op::And : Op::Or)) return narrower;
    return narrower.with(inst->operands[0], holds).with(inst->operands[1], holds);
  }

  // Looks through the choices that the answers settle.
  Value resolve(Value value, int depth = deepest_choice) const {
    for (const auto& [test, holds] : answers) {
      if (value == test) return boolean(holds);
    }
    const Inst* inst = depth > 0 ? kernel.definition(value) : nullptr;
    if (!inst || inst->operands.empty() || inst->operands.front().type != Type::Bool) return value;
    Value first = resolve(inst->operands.front(), depth - 1);
    if (inst->op == Op::And || inst->op == Op::Or) {
      Value second = resolve(inst->operands.back(), depth - 1);
      if (second.is_constant()) std::swap(first, second);
      return !first.is_constant() ? value : first.is(inst->op == Op::Or) ? first : second;
    }
    if (!first.is_constant()) return value;
    if (inst->op == Op::Not) return boolean(first.is(0));
    return is_choice(inst) ? resolve(chosen(*inst, value, first.is(1)), depth - 1) : value;
  }

  bool only_computes(const Block& block) const {
    return std::ranges::all_of(block.insts, [&](const auto& inst) {
      const Value condition = inst->op == Op::If ? resolve(IfOp{*inst}.condition()) : Value{};
      return condition.is_constant() ? only_computes(IfOp{*inst}.side(condition.is(1))) : is_pure(inst->op);
    });
  }

  // What is added to `from` to give `to`, if that is a small whole constant.
  std::optional<int64_t> gain(Value from, Value to) const {
    to = resolve(to);
    std::optional<double> change;
    if (!is_float(from.type)) {
      if (const Affine form = difference(kernel, to, from); form.is_constant()) change = form.constant;
    } else if (const Inst* sum = kernel.definition(to); to == from) {
      change = 0;
    } else if (sum && (sum->op == Op::Add || sum->op == Op::Sub) && sum->operands[0] == from &&
               sum->operands[1].is_constant()) {
      change = sum->operands[1].number().real * (sum->op == Op::Add ? 1 : -1);
    }
    const bool is_small = change && std::abs(*change) < largest_step && *change == std::trunc(*change);
    return is_small ? std::optional(static_cast<int64_t>(*change)) : std::nullopt;
  }

  // The gain of a variable in every round that goes on to another, if that is one number; else 0.
  int64_t step(const WhileOp& loop, size_t i) const {
    const Inst* choice = kernel.definition(resolve(loop.next()[i]));
    if (!is_choice(choice) || answers.size() >= most_answers)
      return gain(loop.carried()[i], loop.next()[i]).value_or(0);
    const Case then = with(choice->operands[0], true);
    const Case otherwise = with(choice->operands[0], false);
    if (then.resolve(loop.again()).is(0)) return otherwise.step(loop, i);
    const int64_t own = then.step(loop, i);
    return own == 0 || otherwise.resolve(loop.again()).is(0) || otherwise.step(loop, i) == own ? own : 0;
  }
};

// What is added to the variable to give `tested`, if that is the same in each round.
std::optional<Affine> offset_of(const Outline& outline, const WhileOp& loop, const Case& goes_on,
                                Value variable, Value tested) {
  if (const std::optional<int64_t> gain = goes_on.gain(variable, tested)) return Affine{Type::I32, *gain};
  if (variable.type != Type::I32) return std::nullopt;
  const Affine offset = difference(outline.kernel, goes_on.resolve(tested), variable);
  const auto is_fixed = [&](const Affine::Term& term) {
    return !outline.is_within(term.value.id, loop.inst);
  };
  return std::ranges::all_of(offset.terms, is_fixed) ? std::optional(offset) : std::nullopt;
}

std::optional<CountedWhile> counted_by_test(const Outline& outline, const WhileOp& loop, const Inst& test) {
  const Kernel& kernel = outline.kernel;
  const bool again_when = !Case{kernel}.with(test.result(), true).resolve(loop.again()).is(0);
  const Case goes_on = Case{kernel}.with(test.result(), again_when);
  const Case ends = Case{kernel}.with(test.result(), !again_when);
  if (!ends.resolve(loop.again()).is(0)) return std::nullopt;
  Value stays = goes_on.resolve(loop.again());
  if (const Inst* inst = kernel.definition(stays); inst && outline.place(*inst).owner != &loop.inst)
    stays = loop.again();

  const bool must_hit = test.op == Op::Eq || test.op == Op::Ne;
  if (must_hit && again_when != (test.op == Op::Ne)) return std::nullopt;
  const bool is_first_fixed = !outline.is_within(test.operands[0].id, loop.inst);
  const Value limit = test.operands[!is_first_fixed];
  if (outline.is_within(limit.id, loop.inst)) return std::nullopt;

  for (size_t i = 0; i < loop.carried().size(); ++i) {
    const Value variable = loop.carried()[i];
    if (variable.type != limit.type) continue;
    std::optional<Affine> offset = offset_of(outline, loop, goes_on, variable, test.operands[is_first_fixed]);
    if (!offset) continue;
    const int64_t step = goes_on.step(loop, i);
    const bool nears_limit =
        must_hit ? std::abs(step) == 1 : step != 0 && (step > 0) == (again_when != is_first_fixed);
    const bool tests_last = ends.gain(variable, loop.next()[i]) == step;
    if (!nears_limit || !(tests_last || ends.only_computes(loop.body()))) continue;
    const bool is_strict = must_hit || again_when == (test.op == Op::Lt);
    offset->constant += step > 0 ? is_strict : -is_strict;
    return CountedWhile{i,          step,     test.result(),
                        again_when, *offset,  limit,
                        tests_last, must_hit, stays.is(1) ? Value{} : stays};
  }
  return std::nullopt;
}

bool indexes_by(const Kernel& kernel, const WhileOp& loop, size_t variable) {
  Values made = {loop.carried()[variable]};
  return contains(loop.body(), [&](const Inst& inst) {
    const bool follows = std::ranges::find_first_of(inst.operands, made) != inst.operands.end();
    if (follows && is_arithmetic(inst.op) && made.size() < most_followed) made.push_back(inst.result());
    return follows && inst.op == Op::Load && kernel.buffers[inst.buffer()].space == Space::Global;
  });
}

// No fewer than the loop's rounds. Nothing if the variable may wrap or round before its limit, or an int may
// not hold them.
std::optional<int64_t> most_rounds(Bounds& bounds, const Inst& loop, const CountedWhile& counted) {
  const Value variable = WhileOp(loop).start()[counted.variable];
  const std::optional<Affine> start = bounds.affine(variable);
  std::optional<Affine> offset = Affine::of_constant(counted.offset.constant);
  for (const auto& [term, coefficient] : counted.offset.terms)
    offset = offset ? combine(1, *offset, coefficient, bounds.form(term)) : offset;
  const std::optional<Affine> limit = bounds.affine(counted.limit);
  if (!start || !offset || !limit) return std::nullopt;
  const int64_t direction = counted.step > 0 ? 1 : -1;
  const std::optional<Affine> first_tested = combine(1, *start, 1, *offset);
  const std::optional<Affine> end = combine(1, *limit, -1, *offset);
  const std::optional<Affine> distance = end ? combine(direction, *end, -direction, *start) : end;
  if (!first_tested || !end || !distance) return std::nullopt;
  // A count that starts at -0 would start at 0 as an int.
  const bool may_be_minus_zero = is_float(variable.type) && Interval{0, 0}.within(bounds.interval(*start)) &&
                                 variable != real(0, variable.type) &&
                                 !bounds.kernel.definition(variable, Op::Convert);
  const int64_t most =
      (variable.type == Type::F32 ? 1 << 24 : Interval::of(Type::I32).high) - 4 * largest_step;
  const auto fits = [&](const Affine& form) { return bounds.interval(form).within(-most, most); };
  const Interval span = bounds.by_cases(*distance);
  if (may_be_minus_zero || !fits(*start) || !fits(*first_tested) || !fits(*limit) || !fits(*end) ||
      !span.within(counted.must_hit ? -1 : -most, most))
    return std::nullopt;
  return std::max<int64_t>(span.high, 0) / std::abs(counted.step) + 2;
}

}  // namespace

std::vector<CountedWhile> counts_of(const Outline& outline, const Inst& loop) {
  std::vector<CountedWhile> counts;
  if (loop.op != Op::While) return counts;
  for (const auto& inst : WhileOp(loop).body().insts) {
    if (!is_comparison(inst->op)) continue;
    if (const Type type = inst->operands.front().type; type != Type::I32 && !is_float(type)) continue;
    std::optional<CountedWhile> counted = counted_by_test(outline, WhileOp(loop), *inst);
    if (counted && (!counted->stays || indexes_by(outline.kernel, WhileOp(loop), counted->variable)))
      counts.push_back(std::move(*counted));
  }
  return counts;
}

std::optional<size_t> usable_count(Bounds& bounds, const Inst& loop, std::span<const CountedWhile> counts) {
  std::optional<size_t> shortest;
  int64_t fewest = threshold::pinned_rounds() + 2;
  for (size_t i = 0; i < counts.size(); ++i) {
    const std::optional<int64_t> rounds = most_rounds(bounds, loop, counts[i]);
    if (rounds && !counts[i].stays) return i;
    if (!rounds || *rounds >= fewest) continue;
    shortest = i;
    fewest = *rounds;
  }
  return shortest;
}

}  // namespace qc::analysis
