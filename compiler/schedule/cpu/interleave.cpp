#include "compiler/schedule/cpu/interleave.h"

#include <algorithm>
#include <map>

#include "compiler/ir/rewriter.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;
using Group = std::vector<const Inst*>;

int64_t displacement(const Kernel& kernel, const Inst* store) {
  return Affine::of(kernel, store->operands[0]).constant;
}

// Orders the group by address, and says whether it leaves no gap.
bool fills_a_run(const Kernel& kernel, Group& group) {
  std::ranges::sort(group, {}, [&](const Inst* store) { return displacement(kernel, store); });
  Affine expected = Affine::of(kernel, group[0]->operands[0]);
  return std::ranges::all_of(group, [&](const Inst* store) {
    const bool follows =
        Affine::of(kernel, store->operands[0]) == expected && store->access.stride == std::ssize(group);
    ++expected.constant;
    return follows;
  });
}

// Maps the last store of each group to the group, and its other stores to nothing.
void find_groups(const Kernel& kernel, const Block& block, std::map<const Inst*, Group>& groups) {
  std::map<int, Group> open;
  for (const auto& inst : block.insts) {
    for (const Block& region : inst->regions) find_groups(kernel, region, groups);
    if (!inst->regions.empty()) open.clear();
    if (!is_access(inst->op)) continue;
    Group& group = open[inst->buffer()];
    if (inst->op != Op::Store || inst->access.stride == 1) {
      group.clear();
      continue;
    }
    group.push_back(inst.get());
    if (std::ssize(group) < inst->access.stride) continue;
    if (fills_a_run(kernel, group)) {
      for (const Inst* store : group) groups[store] = store == inst.get() ? group : Group{};
    }
    group.clear();
  }
}

}  // namespace

Kernel interleave_stores(const Kernel& kernel) {
  std::map<const Inst*, Group> groups;
  find_groups(kernel, kernel.body, groups);
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    if (!groups.contains(&inst)) return r.copy(inst);
    const Group& group = groups[&inst];
    const int lanes = inst.operands[1].lanes;
    const Value count = integer(std::ssize(group));
    for (int64_t piece = 0; piece < count.bits; ++piece) {
      const Value place = r.b.add(r.b.iota(lanes), piece * lanes);
      Value mixed;
      for (int64_t channel = 0; channel < count.bits; ++channel) {
        const Value spread =
            r.b.op(Op::Permute, r[group[channel]->operands[1]], r.b.op(Op::Div, place, count));
        mixed =
            mixed ? r.b.select(r.b.op(Op::Eq, r.b.op(Op::Rem, place, count), integer(channel)), spread, mixed)
                  : spread;
      }
      r.b.store(inst.buffer(), {r.b.add(r[group[0]->operands[0]], piece * lanes)}, mixed);
    }
    return Values{};
  });
}

}  // namespace qc::schedule::cpu
