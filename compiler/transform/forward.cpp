#include "compiler/transform/forward.h"

#include <algorithm>
#include <map>

#include "compiler/ir/rewriter.h"

namespace qc::transform {
namespace {

using namespace ir;

void find_stored_values(const Kernel& kernel, const Block& block, std::map<const Inst*, Value>& found) {
  std::map<int, const Inst*> latest_stores;
  for (const auto& inst : block.insts) {
    for (const Block& region : inst->regions) find_stored_values(kernel, region, found);
    if (!inst->regions.empty() || inst->op == Op::Barrier) latest_stores.clear();
    if (!is_access(inst->op)) continue;
    const Inst*& store = latest_stores[inst->buffer()];
    const AccessOp access{kernel, *inst};
    if (inst->op != Op::Load) {
      store = inst->op == Op::Store && access.is_inside() ? inst.get() : nullptr;
    } else if (store && std::ranges::equal(access.indices(), kernel.indices(*store))) {
      found[inst.get()] = AccessOp{kernel, *store}.value();
    }
  }
}

}  // namespace

Kernel forward_stores(const Kernel& kernel) {
  std::map<const Inst*, Value> stored;
  find_stored_values(kernel, kernel.body, stored);
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const auto found = stored.find(&inst);
    return found == stored.end() ? r.copy(inst) : Values{r[found->second]};
  });
}

}  // namespace qc::transform
