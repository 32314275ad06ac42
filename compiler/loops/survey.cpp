#include "compiler/loops/survey.h"

#include <cmath>

#include "compiler/ir/rewriter.h"
#include "compiler/loops/parallelise.h"

namespace qc::loops {
namespace {

using namespace ir;

// Leaves out the effects and what late values decide. The rest of what is late is then dead code.
class Surveyor : public Rewriter {
 public:
  Surveyor(const Kernel& kernel, Builder& builder, const Verdict& verdict)
      : Rewriter(kernel, builder), plan_(verdict.plan), added_(builder, verdict) {
    b.kernel().grid = {plan_.tabulated ? added_.table_extents.front() : b.kernel().grid.front()};
  }

 private:
  Values rewrite(const Inst& inst) override {
    if (&inst == plan_.nest) return plan_.tabulated ? row() : run();
    if (&inst == plan_.tabulated) return tabulate(ForOp(inst));
    if (inst.op == Op::Load ? plan_.late(inst.result())
                            : is_access(inst.op) || inst.op == Op::Reduce || plan_.late.steers(inst))
      return zeros(inst.results);
    if ((inst.op == Op::Add || inst.op == Op::Sub) && is_float(inst.result().type) &&
        plan_.late(inst.result()))
      return {update_of_sum(inst)};
    Values results = copy(inst);
    if (added_.copies.contains(&inst))
      b.store(added_.copies[&inst], (*this)[inst.operands], results[0], inst.access);
    return results;
  }

  static Values zeros(Values like) {
    for (Value& value : like) value = zero(value.type);
    return like;
  }

  Value update_of_sum(const Inst& inst) {
    const bool is_sum_first = plan_.late(inst.operands[0]);
    Value term = (*this)[inst.operands[is_sum_first]];
    if (inst.op == Op::Sub) term = b.op(Op::Neg, term);
    const Value counts = b.op(Op::Eq, b.op(Op::Floor, b.op(Op::Abs, term)), term);
    return b.add((*this)[inst.operands[!is_sum_first]], b.select(counts, term, real(NAN, term.type)));
  }

  Value position() { return b.leaf(Op::Position, 0); }

  Values run() {
    const ForOp loop(*plan_.nest);
    Values start = zeros(loop.inst.results);
    for (const auto& [i, table] : added_.tables)
      start[i] = constant(scan_identity(plan_.carried[i], start[i].type));
    const auto [first, last] = added_.run_of_position((*this)[loop.first()], (*this)[loop.last()]);
    Values totals = b.loop(first, last, start, [&](Value counter, const Values& carried) {
      return emit_round(loop, counter, carried);
    });
    for (const auto& [i, table] : added_.tables) b.store(table, {position()}, totals[i], added_.inside());
    return totals;
  }

  Values row() {
    const ForOp loop(*plan_.nest);
    return emit_round(loop, b.add((*this)[loop.first()], b.convert(position(), loop.counter().type)), {});
  }

  Values tabulate(const ForOp& loop) {
    const Value first = (*this)[loop.first()];
    return b.loop(first, (*this)[loop.last()], (*this)[loop.start()],
                  [&](Value counter, const Values& carried) {
                    const Value column = b.convert(b.sub(counter, first), Type::I32);
                    for (const auto& [i, table] : added_.tables)
                      b.store(table, {position(), column}, carried[i], added_.inside());
                    return emit_round(loop, counter, carried);
                  });
  }

  const NestPlan& plan_;
  Additions added_;
};

}  // namespace

Kernel survey(const Kernel& kernel, const Verdict& verdict) {
  Builder builder(kernel);
  Surveyor(kernel, builder, verdict).emit(kernel.body);
  return without_idle_sites(builder.finish());
}

}  // namespace qc::loops
