#include "compiler/transform/own_elements.h"

#include "compiler/ir/ownership.h"
#include "compiler/ir/rewriter.h"

namespace qc::transform {

using namespace ir;

Kernel update_own_elements_plainly(const Kernel& kernel) {
  const Dependence changes = Dependence::within_launch(kernel);
  std::vector<std::optional<bool>> owned(kernel.buffers.size());
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Update && inst.op != Op::Modify) return r.copy(inst);
    std::optional<bool>& is_owned = owned[inst.index];
    if (!is_owned) is_owned = is_partitioned(kernel, changes, inst.index);
    if (!*is_owned) return r.copy(inst);
    const Values indices = r[kernel.indices(inst)];
    const Value old = r.b.load(inst.index, indices, inst.access);
    const Value updated = inst.op == Op::Update ? r.b.op(inst.combine, old, r[inst.operands.back()])
                                                : r.emit(inst.regions[0], {old})[0];
    r.b.store(inst.index, indices, updated, inst.access);
    return Values{};
  });
}

}  // namespace qc::transform
