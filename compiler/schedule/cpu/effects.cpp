#include "compiler/schedule/cpu/effects.h"

#include <algorithm>

#include "compiler/ir/views.h"
#include "compiler/transform/own_elements.h"
#include "compiler/transform/registers.h"
#include "compiler/transform/watch.h"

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

void swap_until_it_holds(Builder& b, int buffer, Value offset, const std::function<Value(Value)>& updated) {
  const auto differ = [&](Value x, Value y) {
    const Type bits = !is_float(x.type) ? x.type : x.type == Type::F32 ? Type::I32 : Type::I64;
    return b.op(Op::Ne, b.bitcast(x, bits), b.bitcast(y, bits));
  };
  // The first guess is 0, since a plain load would race with other threads.
  b.repeat({zero(register_type(b.kernel().buffers[buffer].type))}, [&](const Values& expected) {
    const Value found = b.append({.op = Op::CompareSwap,
                                  .operands = {offset, expected[0], updated(expected[0])},
                                  .index = buffer,
                                  .access = Builder::flat},
                                 expected)[0];
    return Values{differ(found, expected[0]), found};
  });
}

}  // namespace

std::vector<ThreadPlan::Histogram> find_histograms(const Kernel& kernel) {
  std::vector<ThreadPlan::Histogram> histograms;
  for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
    if (kernel.buffers[buffer].space != Space::Global || !kernel.buffers[buffer].constant_count()) continue;
    std::optional<Op> combine;
    const bool has_other_use = contains(kernel.body, [&](const Inst& inst) {
      if (!is_access(inst.op) || inst.buffer() != buffer) return false;
      combine = combine.value_or(inst.combine);
      return inst.op != Op::Update || inst.combine != combine;
    });
    if (combine && !has_other_use) histograms.push_back({buffer, *combine});
  }
  return histograms;
}

Kernel lower_updates(const Kernel& kernel, std::span<const ThreadPlan::Histogram> histograms) {
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if ((inst.op != Op::Update && inst.op != Op::Modify) || transform::is_fresh_read(inst))
      return r.copy(inst);
    const Value offset = r[AccessOp{kernel, inst}.offset()];
    const auto updated = [&](Value old) { return transform::updated_element(r, inst, old); };
    const Buffer& buffer = kernel.buffers[inst.buffer()];
    if (kernel.ordered || buffer.space != Space::Global ||
        std::ranges::count(histograms, inst.buffer(), &ThreadPlan::Histogram::buffer) > 0) {
      r.b.store(inst.buffer(), {offset}, updated(r.b.load(inst.buffer(), {offset})));
    } else if (inst.op == Op::Update && inst.combine == Op::Add) {
      r.copy(inst);
    } else {
      swap_until_it_holds(r.b, inst.buffer(), offset, updated);
    }
    return Values{};
  });
}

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
