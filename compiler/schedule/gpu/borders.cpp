// Boundary handling without branches. A branch cannot be shared between a thread's positions or lifted out of
// a loop, and on a GPU it costs more than the arithmetic that it skips.
#include "compiler/ir/rewriter.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/transform/boundaries.h"

namespace qc::gpu {
namespace {

using ir::Op;

// As a 'safe read has it: arithmetic and one load of an array that does not change, or else a value at hand.
bool only_guards_a_load(const ir::Kernel& kernel, const ir::Inst& branch) {
  const auto& guarded = branch.regions[0].insts;
  if (guarded.empty() || guarded.back()->op != Op::Load || !branch.regions[1].insts.empty()) return false;
  const ir::Buffer& buffer = kernel.buffers[guarded.back()->index];
  return buffer.space == ir::Space::Global && !buffer.written && buffer.constant_count() != 0 &&
         !ir::contains(branch.regions[0], [&](const ir::Inst& inst) {
           return !ir::is_pure(inst.op) && &inst != guarded.back().get();
         });
}

}  // namespace

ir::Kernel lower_borders(const ir::Kernel& kernel) {
  return ir::rewrite(transform::lower_boundaries(kernel), [](ir::Rewriter& r, const ir::Inst& inst) {
    return inst.op == Op::AllAgree ? ir::Values{ir::boolean(false)} : r.copy(inst);
  });
}

ir::Kernel speculate_loads(const ir::Kernel& kernel) {
  return ir::rewrite(kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (inst.op != Op::If || !only_guards_a_load(kernel, inst)) return r.copy(inst);
    const ir::Value condition = r[inst.operands[0]];
    const ir::Inst& load = *inst.regions[0].insts.back();
    for (const auto& inner : inst.regions[0].insts) {
      if (inner.get() != &load) r.emit(*inner);
    }
    const ir::Value offset = r[load.operands[0]];
    r.bind(load.results, r.copy(load, {r.b.select(condition, offset, ir::zero(offset.type))}));
    ir::Values results = r[inst.regions[0].yields];
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = r.b.select(condition, results[i], r[inst.regions[1].yields[i]]);
    return results;
  });
}

}  // namespace qc::gpu
