#include "compiler/schedule/cpu/patches.h"

#include <algorithm>
#include <set>

#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/boundaries.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

class CrossesRows {
 public:
  explicit CrossesRows(const Kernel& kernel) : kernel_(kernel), moves_(Dependence::along_row(kernel)) {
    walk(kernel.body, [&](const Inst& inst) {
      const auto is_computed = [&](Value operand) { return computed_.contains(operand.id); };
      if (is_pure(inst.op) && moves_(inst.result()) &&
          (inst.op == Op::Position || std::ranges::any_of(inst.operands, is_computed)))
        computed_.insert(inst.result().id);
    });
  }

  bool operator()(const Inst& inst) const {
    // A splat along a field of motion keeps near its row, and cannot prefetch what patches would cost it.
    if (!is_access(inst.op) || (inst.op == Op::Update && !computed_.contains(inst.operands.front().id)))
      return false;
    const std::vector<Size>& extents = kernel_.buffers[inst.buffer()].extents;
    return extents.size() > 1 && !extents[1].is_constant() && moves_(kernel_.indices(inst).front());
  }

 private:
  const Kernel& kernel_;
  Dependence moves_;
  std::set<int> computed_;  // From the column, and not by way of a load.
};

}  // namespace

int choose_patch(const transform::Passes& passes, const Kernel& kernel) {
  if (kernel.ordered || kernel.grid.size() < 2) return 0;
  return passes.scheduled("patch").value_or(
      contains(kernel.body, CrossesRows(kernel)) ? threshold::patch_side() : 0);
}

Kernel scout(const Kernel& kernel) {
  const CrossesRows crosses_rows(kernel);
  std::set<int> fetched;  // Further loads from an array tend to be the first one's neighbours.
  const Kernel hints = rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Load) return is_pure(inst.op) || is_control(inst.op) ? r.copy(inst) : Values{};
    Access access = inst.access;
    if (access.mode == Boundary::Checked) access.mode = Boundary::Safe;
    if (crosses_rows(inst) && fetched.insert(inst.buffer()).second) {
      r.b.append({.op = Op::Prefetch,
                  .operands = r[inst.operands],
                  .index = inst.buffer(),
                  .access = {.mode = wraps(access.mode) ? access.mode : Boundary::Unchecked}});
    }
    return r.copy(inst, r[inst.operands], access);
  });
  const bool is_unfit = contains(hints.body, [&](const Inst& inst) {
    return inst.op == Op::For || inst.op == Op::While ||
           (inst.op == Op::Load && kernel.buffers[inst.buffer()].written);
  });
  return is_unfit ? Builder(kernel).finish() : transform::lower_boundaries(hints);
}

}  // namespace qc::schedule::cpu
