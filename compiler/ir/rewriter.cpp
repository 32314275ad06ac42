#include "compiler/ir/rewriter.h"

#include <algorithm>

namespace qc::ir {
namespace {

constexpr size_t max_speculated = 10;

// Computing both sides of such a branch is cheaper than branching, and leaves straight code for other passes.
bool is_worth_flattening(const Kernel& kernel, const Inst& branch) {
  if (kernel.definition(branch.operands[0], Op::AllAgree) || kernel.definition(branch.operands[0], Op::Any))
    return false;
  return std::all_of(branch.regions.begin(), branch.regions.end(), [](const Block& region) {
    return region.insts.size() <= max_speculated && !contains(region, [](const Inst& inst) {
             return !is_pure(inst.op) || is_transcendental(inst.op) || inst.op == Op::Div ||
                    inst.op == Op::Rem;
           });
  });
}

class RuleRewriter : public Rewriter {
 public:
  RuleRewriter(const Kernel& source, Builder& builder, const Rule& rule)
      : Rewriter(source, builder), rule_(rule) {}

 private:
  Values rewrite(const Inst& inst) override { return rule_(*this, inst); }

  const Rule& rule_;
};

}  // namespace

Values Rewriter::emit(const Block& block, const Values& arguments) {
  bind(block.arguments, arguments);
  for (const auto& inst : block.insts) emit(*inst);
  return (*this)[block.yields];
}

Values Rewriter::emit_round(const ForOp& loop, Value counter, Values carried) {
  carried.insert(carried.begin(), counter);
  return emit(loop.body(), carried);
}

void Rewriter::emit(const Inst& inst) {
  b.location = inst.location;
  bind(inst.results, rewrite(inst));
}

Values Rewriter::operator[](std::span<const Value> old) const {
  Values mapped;
  mapped.reserve(old.size());
  for (const Value& value : old) mapped.push_back((*this)[value]);
  return mapped;
}

void Rewriter::bind(Value old, Value replacement) {
  map_[old.id] = b.name(replacement, source.values[old.id].name);
}

void Rewriter::bind(std::span<const Value> old, std::span<const Value> replacements) {
  for (size_t i = 0; i < old.size(); ++i) bind(old[i], replacements[i]);
}

Values Rewriter::copy(const Inst& inst, const Values& operands, const Access& access) {
  const auto operand = [&](size_t i) { return i < operands.size() ? operands[i] : Value{}; };
  switch (inst.op) {
    case Op::Convert: return {b.convert(operands[0], inst.result().type)};
    case Op::Bitcast: return {b.bitcast(operands[0], inst.result().type)};
    case Op::Broadcast: return {b.broadcast(operands[0], inst.result().lanes)};
    case Op::Iota: return {b.iota(inst.result().lanes)};
    case Op::Load: return {b.load(inst.buffer(), operands, access, inst.result().lanes)};
    case Op::If: {
      if (operands[0].is_constant() || !is_worth_flattening(source, inst)) {
        return b.branch(
            operands[0], [&] { return emit(IfOp{inst}.then()); },
            [&] { return emit(IfOp{inst}.otherwise()); });
      }
      Values results = emit(IfOp{inst}.then());
      const Values others = emit(IfOp{inst}.otherwise());
      for (size_t i = 0; i < results.size(); ++i) results[i] = b.select(operands[0], results[i], others[i]);
      return results;
    }
    case Op::For: {
      const ForOp loop(inst);
      const Values start(operands.begin() + 2, operands.end());
      const auto unless_unchanged = [&](Values values) {
        for (size_t i = 0; i < start.size(); ++i) {
          if (loop.next()[i] == loop.carried()[i]) values[i] = start[i];
        }
        return values;
      };
      return unless_unchanged(
          b.loop(operands[0], operands[1], start, [&](Value counter, const Values& carried) {
            return emit_round(loop, counter, unless_unchanged(carried));
          }));
    }
    case Op::While:
      return b.repeat(operands, [&](const Values& carried) { return emit(WhileOp(inst).body(), carried); });
    case Op::Lanes:
      if (!inst.results.empty())
        return b.team(inst.width(), [&](Value lane) { return emit(inst.regions[0], {lane}); });
      b.lanes(inst.width(), operands[0], [&](Value lane) { emit(inst.regions[0], {lane}); });
      return {};
    default: break;
  }
  if (is_pure(inst.op)) {
    return {operands.empty() ? b.leaf(inst.op, inst.index)
                             : b.op(inst.op, operands[0], operand(1), operand(2))};
  }
  return copy_effect(inst, inst.index, operands, access);
}

Values Rewriter::copy_access(const Inst& inst, int buffer, Values indices, const Access& access) {
  if (inst.op == Op::Load) return {b.load(buffer, std::move(indices), access, inst.result().lanes)};
  for (const Value operand : std::span(inst.operands).subspan(source.indices(inst).size()))
    indices.push_back((*this)[operand]);
  return copy_effect(inst, buffer, indices, access);
}

Values Rewriter::copy_effect(const Inst& inst, int index, const Values& operands, const Access& access) {
  Inst copied{inst.op, operands, {}, {}, index, inst.combine, access, inst.location};
  if (inst.op == Op::Modify) {
    const Value old = inst.regions[0].arguments[0];
    b.enter(copied.regions.emplace_back(), true);
    copied.regions[0].yields = emit(inst.regions[0], {b.argument(old.type, source.range(old))});
    b.leave();
  }
  return b.append(std::move(copied), inst.results);
}

Values rewrite_into(Builder& builder, const Kernel& source, const Rule& rule) {
  return RuleRewriter(source, builder, rule).emit(source.body);
}

Kernel rewrite(const Kernel& source, const Rule& rule) { return rewrite(source, source, rule); }

Kernel rewrite(const Kernel& source, const Interface& interface, const Rule& rule) {
  Builder builder(interface);
  rewrite_into(builder, source, rule);
  return builder.finish();
}

Kernel rewrite_as_written(const Kernel& source, const Interface& interface, const Rule& rule) {
  Builder builder(interface);
  builder.hoists_loads = false;
  rewrite_into(builder, source, rule);
  return builder.finish();
}

Value emit_early(Rewriter& r, Value value) {
  if (!r[value]) {
    const Inst& inst = *r.source.definition(value);
    for (const Value operand : inst.operands) emit_early(r, operand);
    r.emit(inst);
  }
  return r[value];
}

Kernel clone(const Kernel& source) {
  return rewrite(source, [](Rewriter& r, const Inst& inst) { return r.copy(inst); });
}

}  // namespace qc::ir
