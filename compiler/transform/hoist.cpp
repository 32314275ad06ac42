#include "compiler/transform/hoist.h"

#include "compiler/ir/dead_code.h"
#include "compiler/ir/rewriter.h"

namespace qc::transform {

using namespace ir;

Kernel hoist_loads(const Kernel& kernel) {
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Load || inst.access.flat || has_effect(kernel, inst)) return r.copy(inst);
    const Buffer& buffer = kernel.buffers[inst.buffer()];
    const Values indices = r[inst.operands];
    if (buffer.space != Space::Global || buffer.written || buffer.constant_count() == 0 ||
        !r.b.is_invariant(indices))
      return r.copy(inst);
    return r.copy(inst, indices, {.mode = wraps(inst.access.mode) ? inst.access.mode : Boundary::Safe});
  });
}

}  // namespace qc::transform
