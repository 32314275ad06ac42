#include "compiler/transform/own_elements.h"

#include "compiler/ir/ownership.h"
#include "compiler/ir/views.h"

namespace qc::transform {

using namespace ir;

Value updated_element(Rewriter& r, const Inst& update, Value old) {
  if (update.op == Op::Modify) return r.emit(update.regions.front(), {old}).front();
  return r.b.op(update.combine, old, r[AccessOp{r.source, update}.value()]);
}

Kernel update_own_elements_plainly(const Kernel& kernel) {
  const Dependence changes = Dependence::within_launch(kernel);
  std::vector<std::optional<bool>> owned(kernel.buffers.size());
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Update && inst.op != Op::Modify) return r.copy(inst);
    std::optional<bool>& is_owned = owned[inst.buffer()];
    if (!is_owned) is_owned = is_partitioned(kernel, changes, inst.buffer());
    if (!*is_owned) return r.copy(inst);
    const Values indices = r[kernel.indices(inst)];
    const Value old = r.b.load(inst.buffer(), indices, inst.access);
    r.b.store(inst.buffer(), indices, updated_element(r, inst, old), inst.access);
    return Values{};
  });
}

}  // namespace qc::transform
