#include "compiler/transform/forward.h"

#include <algorithm>
#include <map>

#include "compiler/ir/ownership.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/thresholds.h"

namespace qc::transform {
namespace {

using namespace ir;
// The loads and stores whose elements nothing has written since, oldest first.
using Known = std::vector<const Inst*>;

bool serves(const Kernel& kernel, const Inst& earlier, const Inst& load) {
  return earlier.buffer() == load.buffer() && std::ranges::equal(kernel.indices(earlier), load.operands) &&
         (AccessOp{kernel, earlier}.is_inside() || (earlier.op == Op::Load && earlier.access == load.access));
}

void forget_what_changes(const Kernel& kernel, const Inst& inst, Known& known) {
  if (inst.op == Op::Barrier || (!inst.regions.empty() && inst.op != Op::If)) known.clear();
  if (is_access(inst.op) && inst.op != Op::Load)
    std::erase_if(known, [&](const Inst* earlier) { return !are_apart(kernel, *earlier, inst); });
  for (const Block& region : inst.regions) {
    for (size_t i = 0; i < region.insts.size() && !known.empty(); ++i)
      forget_what_changes(kernel, *region.insts[i], known);
  }
}

void find_values(const Kernel& kernel, const Block& block, Known known, std::map<const Inst*, Value>& found) {
  for (const auto& inst : block.insts) {
    for (const Block& region : inst->regions)
      find_values(kernel, region, inst->op == Op::If ? known : Known{}, found);
    forget_what_changes(kernel, *inst, known);
    if ((inst->op != Op::Load && inst->op != Op::Store) || !kernel.buffers[inst->buffer()].written) continue;
    const auto source = std::ranges::find_if(
        known, [&](const Inst* earlier) { return inst->op == Op::Load && serves(kernel, *earlier, *inst); });
    if (source != known.end()) {
      found[inst.get()] =
          (*source)->op == Op::Load ? (*source)->result() : AccessOp{kernel, **source}.value();
      continue;
    }
    if (std::ssize(known) == threshold::remembered_elements()) known.erase(known.begin());
    known.push_back(inst.get());
  }
}

}  // namespace

Kernel forward_stores(const Kernel& kernel) {
  std::map<const Inst*, Value> values;
  find_values(kernel, kernel.body, {}, values);
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const auto found = values.find(&inst);
    return found == values.end() ? r.copy(inst) : Values{r[found->second]};
  });
}

}  // namespace qc::transform
