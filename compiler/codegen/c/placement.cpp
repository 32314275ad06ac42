// The builder has shared equal values and lifted them out of loops, which leaves many that have no name and
// mean little alone. For reading, such a value goes back into each expression that uses it, unless that would
// repeat much text, bring costly work into a loop, or move a load past a write. The device's compiler shares
// and lifts them again. A value that the user has named keeps its variable.
#include "compiler/codegen/c/placement.h"

#include <algorithm>
#include <ranges>

#include "compiler/codegen/c/operands.h"

namespace qc::codegen {
namespace {

using ir::Op;

// Sizes count the operations and operands of an expression.
constexpr int largest_for_compilers = 16;
constexpr int largest_for_reading = 120;
constexpr int most_repeated = 12;

bool computes(const ir::Inst& inst) { return ir::is_pure(inst.op) || inst.op == Op::Load; }

bool is_costly(const ir::Inst& inst) {
  const bool divides = (inst.op == Op::Div || inst.op == Op::Rem) && !inst.operands[1].is_constant();
  return divides || inst.op == Op::Load || inst.op == Op::Sqrt || ir::is_transcendental(inst.op) ||
         ir::is_index_wrap(inst.op);
}

// C may skip the operand, which would turn a load into a branch.
bool is_conditional(const ir::Inst& user, int operand) {
  return operand > 0 && ir::is_pure(user.op) &&
         (user.op == Op::Select || (user.result().type == Type::Bool && !ir::is_comparison(user.op)));
}

// It is a macro, whose text has its operands more than once.
bool repeats_operands(const ir::Kernel& kernel, const ir::Inst& inst) {
  if (!ir::is_arithmetic(inst.op) || !is_integer(inst.result().type)) return false;
  const ir::Value last = inst.operands.back();
  if (inst.op == Op::Div || inst.op == Op::Rem) return kernel.range(last).low <= 0;
  return inst.op == Op::Abs ? last.type == Type::I64 : inst.op == Op::Convert && is_float(last.type);
}

}  // namespace

Placement::Placement(const ir::Kernel& kernel, bool is_for_reading)
    : kernel_(kernel), is_for_reading_(is_for_reading), facts_(kernel.values.size()) {
  number(kernel.body, nullptr, false);
  find_uses(kernel.body, nullptr);
  decide(kernel.body);
  follow_to_statements(kernel.body);
}

void Placement::number(const ir::Block& block, const BlockFacts* around, bool repeats) {
  BlockFacts& own = blocks_[&block];
  own.outer_loop = around ? around->loop : nullptr;
  own.loop = repeats ? &own : own.outer_loop;
  own.span.begin = ++now_;
  for (const ir::Value argument : block.arguments) facts_[argument.id].definition = {now_, &own};
  for (const auto& inst : block.insts) {
    times_[inst.get()] = ++now_;
    for (const ir::Value result : inst->results) facts_[result.id].definition = {now_, &own};
    if (!computes(*inst) && !(is_for_reading_ && ir::is_control(inst->op))) {
      const bool is_private =
          has_offset(*inst) && kernel_.buffers[inst->buffer()].space == ir::Space::Private;
      effects_[is_for_reading_ && is_private ? inst->buffer() : -1].push_back(now_);
    }
    for (const ir::Block& region : inst->regions) number(region, &own, ir::is_loop(inst->op));
  }
  own.span.end = ++now_;
}

// Backwards, so that all uses of a value are known when its definition is reached.
void Placement::find_uses(const ir::Block& block, const ir::Inst* owner) {
  const BlockFacts& own = blocks_.at(&block);
  for (const ir::Value value : block.yields) {
    if (value.id >= 0) facts_[value.id].uses.push_back({{own.span.end, &own}, owner, -1});
  }
  for (const auto& inst : block.insts | std::views::reverse) {
    if (computes(*inst) && !is_used(inst->result())) continue;
    for (const ir::Block& region : inst->regions) find_uses(region, inst.get());
    if (inst->op == Op::Offset) find_address(*inst);
    note_operands(*inst, {times_.at(inst.get()), &own});
  }
}

void Placement::note_operands(const ir::Inst& inst, Spot spot) {
  const ir::Values operands = named_operands(kernel_, inst);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].id < 0) continue;
    Use use{spot, &inst, static_cast<int>(i)};
    // C reads the bounds of a loop after its variables are set, and the limit at each turn.
    if (inst.op == Op::For && i < 2) use.spot = {span(inst).end, &blocks_.at(&inst.regions.front())};
    facts_[operands[i].id].uses.push_back(use);
  }
}

void Placement::find_address(const ir::Inst& offset) {
  Facts& own = facts_[offset.result().id];
  int buffer = -1;
  for (const auto& [spot, user, operand] : own.uses) {
    const bool is_access = operand == 0 && has_offset(*user);
    const bool is_part =
        (operand == 0 || operand == 1) && user->op == Op::Offset && addressed_buffer(user->result()) >= 0;
    if (!is_access && !is_part) return;
    buffer = is_access ? user->buffer() : addressed_buffer(user->result());
    own.is_certain |=
        spot.block == own.definition.block && (is_access || facts_[user->result().id].is_certain);
  }
  own.buffer = buffer;
}

bool Placement::is_whole_address(ir::Value address) const {
  return has_offset(*facts_[address.id].uses.front().user);
}

bool Placement::is_used_nearby(ir::Value value) const {
  const Facts& own = facts_[value.id];
  return std::ranges::any_of(own.statements, [&](Spot spot) { return spot.block == own.definition.block; });
}

bool Placement::is_expression(const ir::Inst& branch) const {
  const auto leaves_no_statement = [&](const auto& inst) {
    return inst->results.size() == 1 &&
           (is_inline(inst->result()) || (computes(*inst) && !is_used(inst->result())));
  };
  return is_for_reading_ && branch.op == Op::If && branch.results.size() == 1 &&
         std::ranges::all_of(branch.regions, [&](const ir::Block& side) {
           return std::ranges::all_of(side.insts, leaves_no_statement);
         });
}

Placement::Span Placement::span(const ir::Inst& inst) const {
  const Time begin = times_.at(&inst);
  return {begin, inst.regions.empty() ? begin : span(inst.regions.back()).end};
}

Placement::Time Placement::reach(Spot definition, Spot use) {
  Time time = use.time;
  for (const BlockFacts* loop = use.block->loop; loop && loop->span.begin > definition.time;
       loop = loop->outer_loop)
    time = loop->span.end + 1;
  return time;
}

void Placement::decide(const ir::Block& block) {
  for (const auto& inst : block.insts) {
    for (const ir::Block& region : inst->regions) decide(region);
    if (!(computes(*inst) || is_expression(*inst)) || !is_used(inst->result())) continue;
    Facts& own = facts_[inst->result().id];
    if (inst->op != Op::Param) measure(*inst, own);
    own.is_inline = inst->op == Op::Param || may_inline(*inst, own);
  }
}

void Placement::measure(const ir::Inst& inst, Facts& own) {
  own.is_costly = is_costly(inst);
  own.reads_memory = inst.op == Op::Load;
  const ir::Buffer* read = own.reads_memory ? &kernel_.buffers[inst.buffer()] : nullptr;
  if (!is_for_reading_ || (read && read->written)) {
    const bool is_private = is_for_reading_ && read->space == ir::Space::Private;
    const std::vector<Time>& effects = effects_[is_private ? inst.buffer() : -1];
    const auto next = std::ranges::upper_bound(effects, own.definition.time);
    if (next != effects.end()) own.expires = *next;
  }
  ir::Values parts = named_operands(kernel_, inst);
  for (const ir::Block& side : inst.regions) parts.push_back(side.yields.front());
  for (const ir::Value value : parts) {
    if (value.id < 0 || !is_inline(value)) {
      own.size += static_cast<bool>(value);
      continue;
    }
    const Facts& part = facts_[value.id];
    own.size += part.size;
    own.expires = std::min(own.expires, part.expires);
    own.is_costly |= part.is_costly;
    own.reads_memory |= part.reads_memory;
  }
  if (repeats_operands(kernel_, inst)) own.size *= 2;
}

bool Placement::may_inline(const ir::Inst& inst, const Facts& own) const {
  bool enters_loop = false;
  for (const Use& use : own.uses) {
    if (reach(own.definition, use.spot) > own.expires) return false;
    enters_loop |= use.spot.block->loop != own.definition.block->loop;
  }
  const Use& first = own.uses.front();
  const int repeats = static_cast<int>(own.uses.size()) - 1;
  const bool is_named = !kernel_.values[inst.result().id].name.empty();
  // It is assigned to the variable of a branch or a loop.
  const bool is_handed_on = repeats == 0 && first.operand < 0 && first.spot.block == own.definition.block;
  if (!is_for_reading_) {
    return is_handed_on || (repeats == 0 && first.spot.block == own.definition.block && !is_named &&
                            own.size <= largest_for_compilers &&
                            !(own.reads_memory && is_conditional(*first.user, first.operand)));
  }
  if (is_handed_on) return true;
  // Ahead of its access, an address would have to be written with arithmetic that wraps.
  const bool is_early_address = own.buffer >= 0 && !own.is_certain;
  return !is_named && !(enters_loop && own.is_costly) && own.size <= largest_for_reading &&
         (repeats * own.size <= most_repeated || is_early_address);
}

void Placement::follow_to_statements(const ir::Block& block) {
  for (const auto& inst : block.insts | std::views::reverse) {
    for (const ir::Value result : inst->results) follow_to_statements(facts_[result.id]);
    for (const ir::Block& region : inst->regions) follow_to_statements(region);
  }
  for (const ir::Value argument : block.arguments) follow_to_statements(facts_[argument.id]);
}

void Placement::follow_to_statements(Facts& own) {
  own.cannot_overflow = own.buffer >= 0 && (own.is_inline || own.is_certain);
  for (const auto& [spot, user, operand] : own.uses) {
    if (own.cannot_overflow && own.is_inline && user->op == Op::Offset)
      own.cannot_overflow = cannot_overflow(user->result());
    const bool is_part = user && user->results.size() == 1 && is_inline(user->result());
    if (is_part) {
      const std::vector<Spot>& spots = facts_[user->result().id].statements;
      own.statements.insert(own.statements.end(), spots.begin(), spots.end());
    } else {
      own.statements.push_back(spot);
    }
  }
  if (own.is_inline) return;
  for (const Spot spot : own.statements) own.needed_until.push_back(reach(own.definition, spot));
  std::ranges::sort(own.needed_until);
}

}  // namespace qc::codegen
