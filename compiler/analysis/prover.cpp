#include "compiler/analysis/prover.h"

#include <set>

#include "compiler/ir/views.h"

namespace qc::analysis {

using namespace ir;

Prover::Prover(const Outline& outline, std::span<const Number> params)
    : Bounds(outline.kernel,
             [this](Value value) {
               const std::optional<Number> number = known(value);
               return number ? std::optional(Interval::of(*number)) : std::nullopt;
             }),
      outline(outline),
      known(outline.kernel, params) {}

void Prover::note(Value condition, bool holds, System& system) {
  const Interval truth = interval(condition);
  if (truth.is_single()) return system.require(Affine::of_constant(truth.low != holds), {});
  const Inst* inst = kernel.definition(condition);
  if (!inst) return;
  if (is_comparison(inst->op)) return note_comparison(*inst, holds, system);
  if (inst->op == Op::Not || inst->op == (holds ? Op::And : Op::Or)) {
    for (const Value& operand : inst->operands) note(operand, holds != (inst->op == Op::Not), system);
  }
  // `a && b` is a branch when b loads.
  for (const bool side : {true, false}) {
    if (inst->op != Op::If || !chosen(*inst, condition, !side).is(!holds)) continue;
    note(IfOp{*inst}.condition(), side, system);
    note(chosen(*inst, condition, side), holds, system);
  }
}

void Prover::note_comparison(const Inst& comparison, bool holds, System& system) {
  const std::optional<Affine> excess = difference(comparison.operands.front(), comparison.operands.back());
  if (!excess) return;
  const bool is_strict = comparison.op == Op::Lt;
  if (is_strict || comparison.op == Op::Le)
    return holds ? system.require(*excess, {}, is_strict) : system.require({}, *excess, !is_strict);
  if (holds == (comparison.op == Op::Eq)) return system.require_equal(*excess, {});
  if (interval(*excess).low == 0) system.require({}, *excess, 1);
  if (interval(*excess).high == 0) system.require(*excess, {}, 1);
}

System Prover::conditions(const Inst& inst) {
  System system;
  for (Outline::Place at = outline.place(inst); at.owner; at = outline.place(*at.owner)) {
    if (at.owner->op == Op::If) note(IfOp{*at.owner}.condition(), at.region == 0, system);
    if (at.owner->op != Op::For) continue;
    const ForOp loop(*at.owner);
    system.require(form(loop.first()), form(loop.counter()));
    system.require(form(loop.counter()), form(loop.last()));
  }
  return system;
}

const Inst* Prover::quotient_beside(const Inst& remainder) const {
  if (remainder.operands.front().is_constant()) return nullptr;
  for (const Outline::Use& use : outline.uses(remainder.operands.front())) {
    if (use.user->op == Op::Div && use.user->operands == remainder.operands) return use.user;
  }
  return nullptr;
}

void Prover::note_meaning(Value unknown, System& system) {
  const Affine self = Affine::of_unknown(unknown);
  system.require(Affine::of_constant(interval(self).low), self);
  system.require(self, Affine::of_constant(interval(self).high));
  for (const bool is_least : {true, false}) {
    const std::optional<std::array<Value, 2>> operands = as_extreme(unknown, is_least);
    for (const Value operand : operands ? ValueSpan(*operands) : ValueSpan())
      is_least ? system.require(self, form(operand)) : system.require(form(operand), self);
  }
  const Inst* inst = kernel.definition(unknown);
  if (!inst) return;
  const Inst* quotient = inst->op == Op::Div ? inst : inst->op == Op::Rem ? quotient_beside(*inst) : nullptr;
  if (!quotient) return;
  const Value dividend = inst->operands.front();
  const Interval divisor = interval(inst->operands.back());
  if (!divisor.is_single() || divisor.low < 1 || interval(dividend).low < 0) return;
  const std::optional<Affine> rest = combine(1, form(dividend), -divisor.low, form(quotient->result()));
  if (!rest) return;
  if (inst->op == Op::Rem) return system.require_equal(self, *rest);
  system.require({}, *rest);
  system.require(*rest, Affine::of_constant(divisor.low), 1);
}

void Prover::complete(System& system) {
  std::set<int> seen;
  for (size_t i = 0; i < system.forms.size(); ++i) {
    for (const Affine::Term& term : std::vector(system.forms[i].terms)) {
      if (seen.insert(term.value.id).second) note_meaning(term.value, system);
    }
  }
}

std::optional<Affine> Prover::extent_form(const Size& extent) {
  if (extent.param < std::ssize(known.consulted)) return Affine::of_constant(known.size(extent));
  for (const auto& inst : kernel.body.insts) {
    if (inst->op == Op::Param && inst->param() == extent.param)
      return combine(extent.factor, form(inst->result()), 0, {});
  }
  return std::nullopt;
}

bool Prover::proves_inside(const Inst& inst, const Affine& index, const Size& extent) {
  const auto rules_out = [&](const Affine& low, const Affine& high, int64_t gap) {
    System system = conditions(inst);
    system.require(low, high, gap);
    complete(system);
    return !system.may_hold();
  };
  const std::optional<Affine> count = extent_form(extent);
  const Interval range = interval(index);
  return count && (range.low >= 0 || rules_out(index, {}, 1)) &&
         (range.high < interval(*count).low || rules_out(*count, index, 0));
}

}  // namespace qc::analysis
