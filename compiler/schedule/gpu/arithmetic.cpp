#include <cmath>

#include "compiler/ir/rewriter.h"
#include "compiler/schedule/gpu/steps.h"

namespace qc::gpu {

using ir::Op;

// A GPU's own pow and log10 can miss a whole result, such as that of 10^3, which floor() would show.
ir::Kernel keep_whole_results(const ir::Kernel& kernel) {
  return ir::rewrite(kernel, [](ir::Rewriter& r, const ir::Inst& inst) {
    if ((inst.op != Op::Log10 && inst.op != Op::Pow) || inst.result().type != Type::F32) return r.copy(inst);
    ir::Builder& b = r.b;
    const auto in_double = [&] {
      ir::Values operands = r[inst.operands];
      for (ir::Value& operand : operands) operand = b.convert(operand, Type::F64);
      return ir::Values{b.convert(r.copy(inst, operands)[0], Type::F32)};
    };
    if (inst.op == Op::Log10) return in_double();
    const ir::Value halves = b.add(r[inst.operands[1]], r[inst.operands[1]]);
    return b.branch(b.op(Op::Eq, b.op(Op::Floor, halves), halves), in_double, [&] { return r.copy(inst); });
  });
}

void mark_constant_divisions(LaunchPlan& plan) {
  // Within these bounds the correction neither overflows nor underflows.
  constexpr double widest = 1 << 20;
  ir::walk(plan.kernel.body, [&](const ir::Inst& inst) {
    if (inst.op != Op::Div || inst.result().type != Type::F32 || !inst.operands[1].is_constant()) return;
    const double size = std::abs(inst.operands[1].number().real);
    if (size >= 1 / widest && size <= widest) plan.constant_divisions.insert(&inst);
  });
}

}  // namespace qc::gpu
