// Typed views of the instructions whose operands and regions have roles, so that no pass counts positions.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::ir {

using ValueSpan = std::span<const Value>;

// A For or a While. The i-th of start(), carried(), next() and the instruction's results are one variable.
struct LoopOp {
  const Inst& inst;

  bool is_counted() const { return inst.op == Op::For; }
  const Block& body() const { return inst.regions.front(); }
  // The first and the last value of a For's counter; none for a While.
  ValueSpan bounds() const { return ValueSpan(inst.operands).first(is_counted() ? 2 : 0); }
  ValueSpan start() const { return ValueSpan(inst.operands).subspan(bounds().size()); }
  ValueSpan carried() const { return ValueSpan(body().arguments).subspan(is_counted()); }
  ValueSpan next() const { return ValueSpan(body().yields).subspan(!is_counted()); }
};

struct ForOp : LoopOp {
  explicit ForOp(const Inst& loop) : LoopOp{loop} {}

  Value first() const { return inst.operands[0]; }
  Value last() const { return inst.operands[1]; }
  Value counter() const { return body().arguments.front(); }
};

struct WhileOp : LoopOp {
  explicit WhileOp(const Inst& loop) : LoopOp{loop} {}

  Value again() const { return body().yields.front(); }
};

struct IfOp {
  const Inst& inst;

  Value condition() const { return inst.operands.front(); }
  const Block& side(bool holds) const { return inst.regions[holds ? 0 : 1]; }
  const Block& then() const { return side(true); }
  const Block& otherwise() const { return side(false); }
};

struct SelectOp {
  const Inst& inst;

  Value condition() const { return inst.operands.front(); }
  Value side(bool holds) const { return inst.operands[holds ? 1 : 2]; }
};

// A Load, Prefetch, Store, Update, Modify or CompareSwap.
struct AccessOp {
  const Kernel& kernel;
  const Inst& inst;

  const Buffer& buffer() const { return kernel.buffers[inst.buffer()]; }
  ValueSpan indices() const { return kernel.indices(inst); }
  Value offset() const { return inst.operands.front(); }  // When flat.
  bool is_inside() const { return inst.access.inside == buffer().every_dimension(); }
  bool may_fail_check() const { return inst.access.mode == Boundary::Checked && !is_inside(); }
  // What a Store writes, an Update combines, or a CompareSwap expects.
  Value value() const { return inst.operands[indices().size()]; }
  Value desired() const { return inst.operands[indices().size() + 1]; }  // Of a CompareSwap.
  Value mask() const { return inst.access.masked ? inst.operands.back() : boolean(true); }
};

// The For whose counter `value` is, if there is one.
inline const Inst* counted_by(const Kernel& kernel, Value value) {
  if (value.id < 0 || !kernel.values[value.id].is_argument) return nullptr;
  const Inst* owner = kernel.values[value.id].definition;
  return owner && owner->op == Op::For && ForOp(*owner).counter() == value ? owner : nullptr;
}

// Which of its instruction's results a value is.
inline size_t result_index(const Inst& inst, Value value) {
  size_t i = 0;
  while (inst.results[i] != value) ++i;
  return i;
}

// What `value`, which a Select or an If gives, is when the condition holds or fails.
inline Value chosen(const Inst& choice, Value value, bool holds) {
  return choice.op == Op::Select ? SelectOp{choice}.side(holds)
                                 : IfOp{choice}.side(holds).yields[result_index(choice, value)];
}

}  // namespace qc::ir
