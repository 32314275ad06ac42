#include "compiler/analysis/outline.h"

#include "compiler/ir/views.h"

namespace qc::analysis {

Outline::Outline(const ir::Kernel& kernel) : kernel(kernel), uses_(kernel.values.size()) {
  const auto note = [&](const ir::Values& values, const ir::Inst& user, int region) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].id >= 0) uses_[values[i].id].push_back({&user, region, i});
    }
  };
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    places_.try_emplace(&inst);
    note(inst.operands, inst, -1);
    for (int region = 0; region < std::ssize(inst.regions); ++region) {
      note(inst.regions[region].yields, inst, region);
      for (const auto& child : inst.regions[region].insts) places_[child.get()] = {&inst, region};
    }
  });
}

bool Outline::is_within(const ir::Inst& inst, const ir::Inst& owner) const {
  const ir::Inst* outer = place(inst).owner;
  return outer && (outer == &owner || is_within(*outer, owner));
}

bool Outline::is_within(int value_id, const ir::Inst& owner) const {
  if (value_id < 0) return false;
  const ir::ValueInfo& info = kernel.values[value_id];
  return (info.is_argument && info.definition == &owner) || is_within(*info.definition, owner);
}

const ir::Inst* Outline::loop_around(const ir::Inst& inst) const {
  const ir::Inst* outer = place(inst).owner;
  return !outer || is_loop(outer->op) ? outer : loop_around(*outer);
}

bool may_fault(const ir::Kernel& kernel, const ir::Inst& inst) {
  return inst.op == ir::Op::Fault || (ir::is_access(inst.op) && ir::AccessOp{kernel, inst}.may_fail_check());
}

}  // namespace qc::analysis
