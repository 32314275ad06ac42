#include "compiler/codegen/c/operands.h"

namespace qc::codegen {

using ir::Op;

Address split_address(const ir::Kernel& kernel, ir::Value offset) {
  if (offset.is_constant()) return {{}, offset.bits};
  // Offsets are below 2^30 (or 2^62), so the base of a small displacement cannot have wrapped.
  constexpr int64_t limit = 1 << 29;
  const ir::Inst* sum = kernel.definition(offset);
  if (!sum || (sum->op != Op::Add && sum->op != Op::Sub) || is_unsigned(offset.type)) return {offset};
  const ir::Value constant = sum->operands[1];
  if (!constant.is_constant() || constant.bits < -limit || constant.bits > limit) return {offset};
  return {sum->operands[0], sum->op == Op::Add ? constant.bits : -constant.bits};
}

Limit loop_limit(const ir::Kernel& kernel, const ir::ForOp& loop) {
  const ir::Value last = loop.last();
  const ir::Interval all = ir::Interval::of(last.type);
  if (last.is_constant() && loop.first().is(0) && last.bits < all.high)
    return {ir::integer(last.bits + 1, last.type), false};
  const ir::Inst* sum = kernel.definition(last, Op::Add);
  if (sum && sum->operands[1].is(-1) && kernel.range(sum->operands[0]).low > all.low)
    return {sum->operands[0], false};
  return {last};
}

ir::Values inside_test(const ir::Kernel& kernel, const ir::Inst& inst) {
  if (inst.op != Op::Lt || inst.operands[0].type != Type::U32) return {};
  const auto as_int = [&](ir::Value value) {
    if (value.is_constant()) return ir::integer(static_cast<int32_t>(value.bits));
    const ir::Inst* conversion = kernel.definition(value, Op::Convert);
    return conversion && conversion->operands[0].type == Type::I32 ? conversion->operands[0] : ir::Value{};
  };
  const ir::Value index = as_int(inst.operands[0]), extent = as_int(inst.operands[1]);
  return index && extent && kernel.range(extent).low >= 0 ? ir::Values{index, extent} : ir::Values{};
}

bool has_offset(const ir::Inst& inst) {
  return ir::is_access(inst.op) || inst.op == Op::LoadRun || inst.op == Op::StoreRun;
}

ir::Values named_operands(const ir::Kernel& kernel, const ir::Inst& inst) {
  ir::Values operands = inside_test(kernel, inst);
  if (!operands.empty()) return operands;
  operands = inst.operands;
  if (has_offset(inst)) operands[0] = split_address(kernel, operands[0]).base;
  if (inst.op == Op::For) operands[1] = loop_limit(kernel, ir::ForOp(inst)).value;
  return operands;
}

}  // namespace qc::codegen
