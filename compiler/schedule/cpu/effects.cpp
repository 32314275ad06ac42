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
  int widest = lanes;
  walk(kernel.body, [&](const Inst& inst) {
    if (inst.op == Op::Reduce) widest = std::max<int>(widest, inst.operands.front().lanes);
  });
  Accumulator accumulator(kernel, b, widest);
  accumulator.emit(kernel.body);
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    const Value shares = accumulator.variables[i];
    // The lanes of a team belong to one position.
    Value total = widest == lanes ? shares : b.op(Op::Extract, shares, integer(0));
    for (int lane = 1; widest > lanes && lane < widest; ++lane)
      total = b.op(kernel.outputs[i].combine, total, b.op(Op::Extract, shares, integer(lane)));
    b.store(b.add_buffer({kernel.outputs[i].name, total.type, {{lanes}}}), {integer(0)}, total);
  }
  return b.finish();
}

}  // namespace qc::schedule::cpu
