#include "compiler/loops/refine.h"

#include <algorithm>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/loops/carried.h"
#include "compiler/transform/loop_forms.h"

namespace qc::loops {
namespace {

using namespace ir;
using analysis::Outline;
using analysis::Prover;

uint8_t dimensions_inside(Prover& prover, const Inst& access) {
  const Buffer& buffer = prover.kernel.buffers[access.buffer()];
  uint8_t inside = access.access.inside;
  for (size_t d = 0; d < buffer.extents.size(); ++d) {
    if (inside >> d & 1) continue;
    inside |= prover.proves_inside(access, prover.form(access.operands[d]), buffer.extents[d]) << d;
  }
  return inside;
}

// Whether the number is whole, and neither rounded nor beyond an int.
bool is_int(Prover& prover, Value value) {
  const int64_t most = value.type == Type::F32 ? (1 << 24) - 1 : Interval::of(Type::I32).high;
  const std::optional<Affine> form = prover.affine(value);
  return form && prover.interval(*form).within(-most, most);
}

// Notes the operations behind a whole float that could as well be done on ints. That it is whole does not say
// so of its operands, as in 2 * min(x, 0.5).
void note_exact(Prover& prover, Value whole, std::set<const Inst*>& exact) {
  const Inst* inst = is_float(whole.type) && !prover.known(whole) ? prover.kernel.definition(whole) : nullptr;
  if (!inst || (inst->op != Op::Convert &&
                (inst->op > Op::Max || inst->op == Op::Div || inst->op == Op::Rem || inst->op == Op::Abs)))
    return;
  if (!std::ranges::all_of(inst->operands, [&](Value operand) { return is_int(prover, operand); }) ||
      !exact.insert(inst).second)
    return;
  for (const Value operand : inst->operands) note_exact(prover, operand, exact);
}

// From 1, or 0 for none. An outermost loop that may end sooner stays a While, since its cost is not known.
uint8_t count_to_follow(Prover& prover, const Inst& loop) {
  const std::vector<analysis::CountedWhile> counts = analysis::counts_of(prover.outline, loop);
  const std::optional<size_t> which = usable_count(prover, loop, counts);
  const Inst* outer = prover.outline.loop_around(loop);
  return which && *which < UINT8_MAX && (outer || !counts[*which].stays) ? *which + 1 : 0;
}

uint8_t proof(Prover& prover, const Inst& inst) {
  if (is_access(inst.op)) return dimensions_inside(prover, inst);
  if (inst.op == Op::While) return count_to_follow(prover, inst);
  if (inst.op == Op::For) return !inst.results.empty() && prover.trips(inst).low > 0;
  if (inst.op == Op::Convert && is_float(inst.operands[0].type) && inst.result().type == Type::I32)
    return is_int(prover, inst.operands[0]) && !prover.known(inst.result());
  for (int side = 0; inst.op == Op::If && side < 2; ++side) {
    if (contains(inst.regions[side], Op::Fault) && prover.interval(inst.operands[0]).within(side, side))
      return side + 1;
  }
  return 0;
}

class Refiner : public Rewriter {
 public:
  Refiner(const Outline& outline, Builder& builder, const Proofs& proofs)
      : Rewriter(outline.kernel, builder), outline_(outline) {
    auto next = proofs.begin();
    walk(source.body, [&](const Inst& inst) {
      proofs_[&inst] = *next++;
      if (const Inst* load = inst.op == Op::Store ? updated_load(inst) : nullptr)
        partners_.insert({{load, &inst}, {&inst, load}});
    });
  }

 private:
  Values rewrite(const Inst& inst) override {
    const uint8_t proved = proofs_[&inst];
    if (inst.op == Op::For) return close_forms(inst, proved);
    if (inst.op == Op::While && proved)
      return transform::emit_counted(*this, WhileOp(inst), analysis::counts_of(outline_, inst)[proved - 1]);
    if (inst.op == Op::If && proved) return emit(inst.regions[2 - proved]);
    if (inst.op == Op::Convert && proved && is_integer(inst.result().type)) return {as_int(inst.operands[0])};
    if (!is_access(inst.op)) return copy(inst);
    if (!partners_.contains(&inst)) return copy(inst, (*this)[inst.operands], access(inst));
    if (inst.op == Op::Load) return {zero(inst.result().type)};
    emit_update(inst, *partners_[&inst]);
    return {};
  }

  Access access(const Inst& inst) {
    Access refined = inst.access;
    refined.inside = proofs_[&inst];
    // Without their sites, loads of one element become one load.
    return refined.inside == source.buffers[inst.buffer()].every_dimension()
               ? Access{.inside = refined.inside}
               : refined;
  }

  Value as_int(Value whole) {
    const Inst* inst = is_float(whole.type) ? source.definition(whole) : nullptr;
    if (!inst || !is_arithmetic(inst->op) || !proofs_[inst])
      return b.convert(b.convert((*this)[whole], whole.type == Type::F64 ? Type::I64 : Type::I32), Type::I32);
    if (inst->op == Op::Convert) return as_int(inst->operands[0]);
    return b.op(inst->op, as_int(inst->operands[0]),
                inst->op == Op::Neg ? Value{} : as_int(inst->operands[1]));
  }

  // Whether nothing between the two instructions of one block writes or faults.
  bool is_quiet_between(const Inst& first, const Inst& last) const {
    const auto [owner, region] = outline_.place(last);
    if (!owner || outline_.place(first) != outline_.place(last)) return false;
    const auto acts = [&](const Inst& inst) { return has_effect(source, inst); };
    bool is_between = false;
    for (const auto& inst : owner->regions[region].insts) {
      if (inst.get() == &last) break;
      const auto holds_effect = [&](const Block& inner) { return contains(inner, acts); };
      if (is_between && (acts(*inst) || std::ranges::any_of(inst->regions, holds_effect))) return false;
      is_between = is_between || inst.get() == &first;
    }
    return true;
  }

  // The load whose element a store combines with another value and writes back, if nothing else uses it.
  const Inst* updated_load(const Inst& store) const {
    const Buffer& buffer = source.buffers[store.buffer()];
    const Inst* change = source.definition(store.operands.back());
    if (!change || !is_update(change->op) || outline_.uses(change->result()).size() > 1 ||
        buffer.space != Space::Global || byte_size(buffer.type) < 4) {
      return nullptr;
    }
    for (int side = 0; side < (change->op == Op::Sub ? 1 : 2); ++side) {
      const Inst* load = source.definition(change->operands[side], Op::Load);
      if (load && load->buffer() == store.buffer() && load->access.mode == store.access.mode &&
          std::ranges::equal(load->operands, source.indices(store)) &&
          outline_.uses(load->result()).size() == 1 && is_quiet_between(*load, store)) {
        return load;
      }
    }
    return nullptr;
  }

  void emit_update(const Inst& store, const Inst& load) {
    const Inst& change = *source.definition(store.operands.back());
    const Value operand = (*this)[change.operands[change.operands[0] == load.result() ? 1 : 0]];
    const bool subtracts = change.op == Op::Sub;
    b.location = load.location;
    b.update(store.buffer(), (*this)[load.operands], subtracts ? Op::Add : change.op,
             subtracts ? b.op(Op::Neg, operand) : operand, access(load));
  }

  // `value` less its multiple of `variable`, if that is the same in every iteration.
  std::optional<Affine> invariant_part(const Inst& loop, Value value, Value variable) const {
    if (value.type != Type::I32 && value.type != Type::I64) return std::nullopt;
    Affine rest = Affine::of(source, value);
    rest.add(variable, -rest.coefficient(variable));
    const auto varies = [&](const Affine::Term& term) { return outline_.is_within(term.value.id, loop); };
    return std::ranges::any_of(rest.terms, varies) ? std::nullopt : std::optional(rest);
  }

  // base + factor * times
  Value line(const Affine& base, Value factor, Value times) {
    Affine mapped{base.type, base.constant};
    for (const auto& [value, coefficient] : base.terms)
      mapped.add(Affine::of(b.kernel(), (*this)[value]), coefficient);
    return b.add(b.sum(mapped), b.mul(factor, b.convert(times, base.type)));
  }

  // What each iteration adds to a carried integer that is also read, if that is always the same.
  Value increment(const Inst& loop, size_t i, const Carried& carried) {
    const Value before = ForOp(loop).carried()[i];
    const Value after = ForOp(loop).next()[i];
    const std::optional<Affine> step = invariant_part(loop, after, before);
    if (carried.kind != Carried::Kind::Recurrence || !step ||
        Affine::of(source, after).coefficient(before) != 1)
      return {};
    return line(*step, zero(after.type), integer(0));
  }

  // What the last iteration leaves, if that follows from its counter alone.
  Value final_value(const Inst& loop, Value yield) {
    if (!outline_.is_within(yield.id, loop)) return (*this)[yield];
    const Value counter = ForOp(loop).counter();
    const std::optional<Affine> base = invariant_part(loop, yield, counter);
    if (!base) return {};
    return line(*base, integer(Affine::of(source, yield).coefficient(counter), yield.type),
                (*this)[ForOp(loop).last()]);
  }

  // Replaces carried values by formulas; those that nothing needs any more are then dead code.
  Values close_forms(const Inst& loop, bool always_runs) {
    const ForOp view(loop);
    const Value first = (*this)[view.first()];
    const Value last = (*this)[view.last()];
    Values start = (*this)[view.start()];
    const std::vector<Carried> carried = classify_carried(outline_, loop);
    Values steps;
    for (size_t i = 0; i < start.size(); ++i) {
      steps.push_back(increment(loop, i, carried[i]));
      if (always_runs && outline_.uses(view.carried()[i]).empty()) start[i] = zero(start[i].type);
    }
    const auto after = [&](size_t i, Value counter) {
      const Type type = start[i].type;
      return b.add(start[i], b.mul(steps[i], b.sub(b.convert(counter, type), b.convert(first, type))));
    };
    b.location = loop.location;
    Values results = b.loop(first, last, start, [&](Value counter, Values arguments) {
      for (size_t i = 0; i < start.size(); ++i) arguments[i] = steps[i] ? after(i, counter) : arguments[i];
      return emit_round(view, counter, std::move(arguments));
    });
    for (size_t i = 0; i < start.size(); ++i) {
      const Value runs = always_runs ? boolean(true) : b.op(Op::Le, first, last);
      const Value closed = steps[i]      ? b.add(after(i, last), steps[i])
                           : always_runs ? final_value(loop, view.next()[i])
                                         : Value{};
      if (closed) results[i] = b.select(runs, closed, start[i]);
    }
    return results;
  }

  const Outline& outline_;
  std::unordered_map<const Inst*, uint8_t> proofs_;
  std::unordered_map<const Inst*, const Inst*> partners_;  // The load and the store of an update, both ways.
};

}  // namespace

Proofs prove(Prover& prover) {
  Proofs proofs;
  std::set<const Inst*> exact;
  walk(prover.kernel.body, [&](const Inst& inst) {
    proofs.push_back(proof(prover, inst));
    if (inst.op == Op::Convert && proofs.back()) note_exact(prover, inst.operands[0], exact);
  });
  auto next = proofs.begin();
  walk(prover.kernel.body, [&](const Inst& inst) { *next++ |= exact.contains(&inst); });
  return proofs;
}

Kernel refine(const Outline& outline, const Proofs& proofs) {
  Builder builder(outline.kernel);
  builder.hoists_loads = false;
  Refiner(outline, builder, proofs).emit(outline.kernel.body);
  return builder.finish();
}

}  // namespace qc::loops
