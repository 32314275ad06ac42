#include "compiler/schedule/teams/shared_loop.h"

#include <algorithm>

#include "compiler/ir/views.h"
#include "compiler/loops/late.h"
#include "compiler/schedule/teams/gaps.h"
#include "compiler/schedule/teams/updates.h"

namespace qc::teams {
namespace {

using namespace ir;
using analysis::Outline;
using Kind = Variable::Kind;

bool needs_its_turn(const Inst& inst) {
  return is_access(inst.op) ? inst.access.flat
                            : inst.op == Op::While || inst.op == Op::Print || inst.op == Op::Barrier;
}

// Whether the conditions under which a round replaces the value are at hand when the round ends.
bool shows_replacement(const Outline& outline, const Inst& loop, const std::set<int>& chain) {
  return std::ranges::all_of(chain, [&](int id) {
    const Inst& inst = *outline.kernel.values[id].definition;
    if (&inst == &loop) return true;
    if (inst.op != Op::Select && inst.op != Op::If) return false;
    const Inst* condition = outline.kernel.definition(inst.operands[0]);
    return !outline.is_within(inst.operands[0].id, loop) ||
           (condition && outline.place(*condition).owner == &loop);
  });
}

std::optional<Variable> as_variable(const Outline& outline, const Inst& loop, size_t i,
                                    const loops::Carried& carried) {
  using From = loops::Carried::Kind;
  const Type type = loop.results[i].type;
  const auto may_reorder = [&](Op combine, Reordering needed) {
    return loops::commutes(combine, type) &&
           (is_integer(type) || combine != Op::Add || outline.kernel.reordering >= needed);
  };
  if (carried.kind == From::Reduction)
    return may_reorder(carried.combine, Reordering::Totals)
               ? std::optional(Variable{Kind::Total, carried.combine})
               : std::nullopt;
  if (carried.kind == From::Last || carried.kind == From::Best || carried.kind == From::Winner) {
    if (!shows_replacement(outline, loop, carried.chain)) return std::nullopt;
    const Kind kind = carried.kind == From::Last   ? Kind::Last
                      : carried.kind == From::Best ? Kind::Best
                                                   : Kind::Winner;
    return Variable{kind, carried.combine, carried.first_wins && kind == Kind::Best, carried.chain};
  }
  const std::optional<Op> combine = sole_update(outline, loop, i);
  if (!combine || type == Type::Bool || !may_reorder(*combine, Reordering::Running)) return std::nullopt;
  return Variable{Kind::Running, *combine};
}

bool order_running(const Outline& outline, SharedLoop& shared) {
  const ForOp loop(*shared.loop);
  std::vector<size_t> left;
  for (size_t i = 0; i < shared.variables.size(); ++i) {
    if (shared.variables[i].kind == Kind::Running) left.push_back(i);
  }
  while (!left.empty()) {
    const auto ready = std::ranges::find_if(left, [&](size_t i) {
      Values others;
      for (const size_t j : left) {
        if (j != i) others.push_back(loop.carried()[j]);
      }
      return !loops::late_values(outline, loop.inst, others).ids.contains(loop.next()[i].id);
    });
    if (ready == left.end()) return false;
    shared.running.push_back(*ready);
    left.erase(ready);
  }
  return true;
}

// The updates of running values, and the checks, are worked out before the round has its effects. So they
// must not depend on what the round itself writes.
bool can_rehearse(const Outline& outline, const SharedLoop& shared) {
  const Kernel& kernel = outline.kernel;
  const ForOp loop(*shared.loop);
  const std::set<int> unknown =
      loops::late_values(outline, loop.inst, loops::loads_after_stores(outline, loop.inst)).ids;
  const auto is_unknown = [&](Value value) { return unknown.contains(value.id); };
  if (std::ranges::any_of(shared.running, [&](size_t i) { return is_unknown(loop.next()[i]); })) return false;
  return !contains(loop.body(), [&](const Inst& inst) {
    if (!analysis::may_fault(kernel, inst)) return false;
    for (Outline::Place at = outline.place(inst); at.owner != &loop.inst; at = outline.place(*at.owner)) {
      if (std::ranges::any_of(at.owner->operands, is_unknown)) return true;
    }
    return is_access(inst.op) && std::ranges::any_of(kernel.indices(inst), is_unknown);
  });
}

}  // namespace

std::optional<SharedLoop> as_shared(const Outline& outline, const Inst& loop) {
  const Kernel& kernel = outline.kernel;
  const Block& body = ForOp(loop).body();
  if (ForOp(loop).counter().type != Type::I32 || contains(body, needs_its_turn)) return std::nullopt;
  SharedLoop shared{&loop};
  shared.may_fail = contains(body, [&](const Inst& inst) { return analysis::may_fault(kernel, inst); });
  for (const loops::Carried& carried : loops::classify_carried(outline, loop)) {
    std::optional<Variable> variable = as_variable(outline, loop, shared.variables.size(), carried);
    if (!variable) return std::nullopt;
    shared.variables.push_back(std::move(*variable));
  }
  if (!order_running(outline, shared) || !can_rehearse(outline, shared) || !find_gaps(outline, shared))
    return std::nullopt;
  return shared;
}

}  // namespace qc::teams
