#include "compiler/schedule/cpu/pairs.h"

#include "compiler/ir/rewriter.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

bool is_column(const Kernel& kernel, const Inst* inst) {
  return inst && inst->op == Op::Position && inst->dimension() + 1 == std::ssize(kernel.grid);
}

bool is_quotient(const Inst& inst) { return inst.op == Op::Div || inst.op == Op::Shr; }

bool takes_column_apart(const Kernel& kernel, const Inst& inst) {
  const bool by_two = inst.op == Op::Div || inst.op == Op::Rem
                          ? inst.operands[1].is(2)
                          : (inst.op == Op::Shr || inst.op == Op::And) && inst.operands[1].is(1);
  if (!by_two || inst.result().type != Type::I32) return false;
  const Affine dividend = Affine::of(kernel, inst.operands[0]);
  return dividend.terms.size() == 1 && is_column(kernel, kernel.definition(dividend.terms.front().value));
}

bool takes_columns_apart(const Kernel& kernel) {
  return contains(kernel.body, [&](const Inst& inst) { return takes_column_apart(kernel, inst); });
}

}  // namespace

std::optional<Kernel> in_pairs(const Kernel& kernel) {
  // A kernel that only asks whether a column is odd loses more by its strided accesses than it gains.
  const bool halves = contains(
      kernel.body, [&](const Inst& inst) { return is_quotient(inst) && takes_column_apart(kernel, inst); });
  if (kernel.grid.size() < 2 || !halves || !transform::can_jam(kernel) || contains(kernel.body, Op::Fault) ||
      contains(kernel.body, Op::Print) ||
      contains(kernel.body, [](const Inst& inst) { return is_loop(inst.op); }) ||
      2 * transform::code_size(kernel.body) > threshold::tile_code())
    return std::nullopt;
  Builder b(kernel);
  for (const int phase : {0, 1}) {
    rewrite_into(b, kernel, [&](Rewriter& r, const Inst& inst) {
      if (is_column(kernel, &inst)) return Values{b.add(b.mul(r.copy(inst).front(), 2), phase)};
      if (!takes_column_apart(kernel, inst) || kernel.range(inst.operands[0]).low < 0) return r.copy(inst);
      return Values{b.op(is_quotient(inst) ? Op::Div : Op::Rem, r[inst.operands[0]], integer(2))};
    });
  }
  Kernel paired = b.finish();
  return takes_columns_apart(paired) ? std::nullopt : std::optional(std::move(paired));
}

}  // namespace qc::schedule::cpu
