#include "compiler/schedule/cpu/effects.h"

#include "compiler/transform/registers.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

class Accumulator : public transform::RegisterRewriter {
 public:
  Accumulator(const Kernel& kernel, Builder& builder, int lanes)
      : RegisterRewriter(kernel, builder), lanes_(lanes) {
    for (const Output& output : kernel.outputs) {
      variables.push_back(b.broadcast(constant(identity(output.combine, accumulator_type(output))), lanes));
    }
  }

 private:
  std::optional<size_t> assigned(const Inst& inst) const override {
    return inst.op == Op::Reduce ? std::optional<size_t>(inst.output()) : std::nullopt;
  }

  Values rewrite_simple(const Inst& inst) override {
    if (inst.op != Op::Reduce) return copy(inst);
    const Op combine = source.outputs[inst.output()].combine;
    Value& total = variables[inst.output()];
    Value value = b.convert((*this)[inst.operands.front()], total.type);
    if (value.lanes != lanes_)
      value =
          b.select(b.op(Op::Eq, b.iota(lanes_), integer(0)), value, constant(identity(combine, total.type)));
    total = b.op(combine, total, value);
    return {};
  }

  int lanes_;
};

}  // namespace

Kernel accumulate_outputs(const Kernel& kernel, int lanes) {
  Builder b(kernel);
  Accumulator accumulator(kernel, b, lanes);
  accumulator.emit(kernel.body);
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    const Value total = accumulator.variables[i];
    b.store(b.add_buffer({kernel.outputs[i].name, total.type, {{lanes}}}), {integer(0)}, total);
  }
  return b.finish();
}

}  // namespace qc::schedule::cpu
