#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/views.h"

namespace qc::ir {

// Copies code from a kernel into a builder. A pass overrides rewrite() for the instructions that it changes.
class Rewriter {
 public:
  Rewriter(const Kernel& source, Builder& builder) : source(source), b(builder), map_(source.values.size()) {}
  Rewriter(const Rewriter&) = default;
  virtual ~Rewriter() = default;

  // Emits the block's instructions where the builder stands, and returns its yields.
  Values emit(const Block& block, const Values& arguments = {});
  // Emits one instruction through rewrite().
  void emit(const Inst& inst);
  // Emits the body of the loop once, and returns its yields.
  Values emit_round(const ForOp& loop, Value counter, Values carried);

  Value operator[](Value old) const { return old.id < 0 ? old : map_[old.id]; }
  Values operator[](std::span<const Value> old) const;
  void bind(Value old, Value replacement);
  void bind(std::span<const Value> old, std::span<const Value> replacements);

  // The instruction unchanged, over the given operands; its regions go through rewrite().
  Values copy(const Inst& inst, const Values& operands, const Access& access);
  Values copy(const Inst& inst, const Values& operands) { return copy(inst, operands, inst.access); }
  Values copy(const Inst& inst) { return copy(inst, (*this)[inst.operands]); }
  // The same access, to another place.
  Values copy_access(const Inst& inst, int buffer, Values indices, const Access& access);

  const Kernel& source;
  Builder& b;

 protected:
  // Returns what stands for the instruction's results.
  virtual Values rewrite(const Inst& inst) { return copy(inst); }

 private:
  Values copy_effect(const Inst& inst, int index, const Values& operands, const Access& access);

  Values map_;
};

using Rule = std::function<Values(Rewriter&, const Inst&)>;

// Emits the body of `source` into `builder`, each instruction through `rule`, and returns its yields.
Values rewrite_into(Builder& builder, const Kernel& source, const Rule& rule);

// A new kernel from `rule`, with the same interface or another.
Kernel rewrite(const Kernel& source, const Rule& rule);
Kernel rewrite(const Kernel& source, const Interface& interface, const Rule& rule);

// As rewrite(), but no load leaves its place.
Kernel rewrite_as_written(const Kernel& source, const Interface& interface, const Rule& rule);

// Emits the arithmetic that a value needs, ahead of its turn.
Value emit_early(Rewriter& r, Value value);

Kernel clone(const Kernel& source);

}  // namespace qc::ir
