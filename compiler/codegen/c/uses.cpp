#include "compiler/codegen/c/uses.h"

#include <utility>

#include "compiler/ir/views.h"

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

Uses::Uses(const ir::Kernel& kernel) : kernel_(kernel), uses_(kernel.values.size()) { visit(kernel.body); }

// Backwards, so that all uses of a value are known when its definition is reached.
void Uses::visit(const ir::Block& block) {
  int stretch = ++stretches_;
  const ir::Block* outer = std::exchange(block_, &block);
  for (const ir::Value value : block.yields) {
    note(value, stretch);
    if (value.id >= 0) uses_[value.id].is_yielded = true;
  }
  for (size_t i = block.insts.size(); i-- > 0;) {
    const ir::Inst& inst = *block.insts[i];
    if (ir::is_pure(inst.op) || inst.op == Op::Load) {
      Use& use = uses_[inst.result().id];
      if (use.count == 0) continue;
      use.can_move = use.count == 1 && use.stretch == stretch;
    } else {
      for (const ir::Block& region : inst.regions) visit(region);
      stretch = ++stretches_;
    }
    note_operands(inst, stretch);
  }
  for (const ir::Value argument : block.arguments) {
    Use& use = uses_[argument.id];
    use.ends_at_use = use.count == 1 && use.block == &block;
  }
  block_ = outer;
}

void Uses::note(ir::Value value, int stretch, bool is_conditional) {
  if (value.id < 0) return;
  Use& use = uses_[value.id];
  ++use.count;
  use.stretch = stretch;
  use.block = block_;
  use.is_conditional = is_conditional;
}

void Uses::note_operands(const ir::Inst& inst, int stretch) {
  const bool has_offset = ir::is_access(inst.op) || inst.op == Op::LoadRun || inst.op == Op::StoreRun;
  const bool short_circuits =
      inst.op == Op::Select ||
      (ir::is_pure(inst.op) && inst.result().type == Type::Bool && !ir::is_comparison(inst.op));
  for (size_t i = 0; i < inst.operands.size(); ++i) {
    const ir::Value operand = inst.operands[i];
    note(has_offset && i == 0 ? split_address(kernel_, operand).base : operand, stretch,
         short_circuits && i > 0);
  }
  // C evaluates a loop's bound at each turn, and these helpers their operands more than once.
  const bool is_integer_helper =
      (inst.op == Op::Abs || inst.op == Op::Div || inst.op == Op::Rem) && is_integer(inst.result().type);
  if (inst.op == Op::For) note(ir::ForOp(inst).last(), stretch);
  if (is_integer_helper) note(inst.operands.back(), stretch);
}

}  // namespace qc::codegen
