// Boundary handling without branches. A branch cannot be shared between a thread's positions or lifted out of
// a loop, and on a GPU it costs more than the arithmetic that it skips.
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/transform/boundaries.h"

namespace qc::gpu {
namespace {

using ir::Op;

// As a 'safe read has it: arithmetic and one load of an array that does not change, or else a value at hand.
bool only_guards_a_load(const ir::Kernel& kernel, const ir::IfOp& branch) {
  const auto& guarded = branch.then().insts;
  if (guarded.empty() || guarded.back()->op != Op::Load || !branch.otherwise().insts.empty()) return false;
  const ir::Buffer& buffer = kernel.buffers[guarded.back()->buffer()];
  return buffer.space == ir::Space::Global && !buffer.written && buffer.constant_count() != 0 &&
         !ir::contains(branch.then(), [&](const ir::Inst& inst) {
           return !ir::is_pure(inst.op) && &inst != guarded.back().get();
         });
}

}  // namespace

ir::Kernel lower_borders(const ir::Kernel& kernel, bool is_readable) {
  const auto wrapping = is_readable ? transform::Wrapping::Named : transform::Wrapping::Plain;
  return ir::rewrite(transform::lower_boundaries(kernel, wrapping),
                     [](ir::Rewriter& r, const ir::Inst& inst) {
                       return inst.op == Op::AllAgree ? ir::Values{ir::boolean(false)} : r.copy(inst);
                     });
}

ir::Kernel speculate_loads(const ir::Kernel& kernel) {
  return ir::rewrite(kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    const ir::IfOp branch{inst};
    if (inst.op != Op::If || !only_guards_a_load(kernel, branch)) return r.copy(inst);
    const ir::Value condition = r[branch.condition()];
    const ir::Inst& load = *branch.then().insts.back();
    for (const auto& inner : branch.then().insts) {
      if (inner.get() != &load) r.emit(*inner);
    }
    const ir::Value offset = r[ir::AccessOp{kernel, load}.offset()];
    r.bind(load.results, r.copy(load, {r.b.select(condition, offset, ir::zero(offset.type))}));
    ir::Values results = r[branch.then().yields];
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = r.b.select(condition, results[i], r[branch.otherwise().yields[i]]);
    return results;
  });
}

}  // namespace qc::gpu
