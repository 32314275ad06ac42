#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/transform/own_elements.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

bool has_instruction(const ir::Inst& inst, const ir::Buffer& buffer, const Limits& limits) {
  const Type type = buffer.type;
  if (inst.op != Op::Update || inst.combine == Op::Mul || byte_size(type) < 4) return false;
  if (type == Type::I32 || type == Type::U32) return true;
  // In shared memory NVIDIA's assembler writes a loop of its own, after which it can fail to gather the warp.
  return inst.combine == Op::Add && limits.has_wide_atomic_add && buffer.space == ir::Space::Global;
}

void swap_until_done(ir::Builder& b, int buffer, Value offset, const std::function<Value(Value)>& change) {
  const auto compare_swap = [&](Value expected, Value desired) {
    return b.append({.op = Op::CompareSwap,
                     .operands = {offset, expected, desired},
                     .index = buffer,
                     .access = ir::Builder::flat},
                    {expected})[0];
  };
  // Swapping 0 for 0 is an atomic load.
  const Value zero = ir::zero(ir::register_type(b.kernel().buffers[buffer].type));
  b.repeat({compare_swap(zero, zero)}, [&](const Values& carried) {
    const Value old = b.name(carried[0], "old");
    const Value desired = change(old);
    const Value seen = b.branch(
        differ_in_bits(b, desired, old), [&] { return Values{compare_swap(old, desired)}; },
        [&] { return Values{old}; })[0];
    return Values{differ_in_bits(b, b.name(seen, "seen"), old), seen};
  });
}

}  // namespace

Value differ_in_bits(ir::Builder& b, Value x, Value y) {
  const Type bits = !is_float(x.type) ? x.type : x.type == Type::F32 ? Type::U32 : Type::U64;
  return b.op(Op::Ne, b.bitcast(x, bits), b.bitcast(y, bits));
}

ir::Kernel lower_atomics(const ir::Kernel& kernel, const Limits& limits, const LaunchPlan& plan) {
  const bool is_alone = plan.threads == 1 && plan.max_groups == 1;
  ir::Builder b(kernel);
  rewrite_threads(b, kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if ((inst.op != Op::Update && inst.op != Op::Modify) || !inst.results.empty()) return r.copy(inst);
    const ir::Buffer& buffer = kernel.buffers[inst.buffer()];
    const Value offset = r[ir::AccessOp{kernel, inst}.offset()];
    const auto change = [&](Value old) { return transform::updated_element(r, inst, old); };
    if (is_alone || !inst.access.atomic || buffer.space == ir::Space::Private) {
      b.store(inst.buffer(), {offset}, change(b.load(inst.buffer(), {offset})));
    } else if (has_instruction(inst, buffer, limits)) {
      r.copy(inst);
    } else {
      swap_until_done(b, inst.buffer(), offset, change);
    }
    return Values{};
  });
  return b.finish();
}

}  // namespace qc::gpu
