#include "compiler/schedule/teams/updates.h"

#include <algorithm>
#include <map>

#include "compiler/ir/views.h"
#include "compiler/loops/carried.h"
#include "compiler/loops/late.h"

namespace qc::teams {
namespace {

using namespace ir;
using analysis::Outline;

// Walks back from a value to the carried one that it updates.
class UpdateSearch {
 public:
  UpdateSearch(const Outline& outline, const Inst& loop, Value carried)
      : kernel_(outline.kernel),
        follows_(loops::late_values(outline, loop, {carried}).ids),
        updated_{carried.id} {}

  bool updates(Value value) {
    if (updated_.contains(value.id)) return true;
    const Inst* inst = follows_.contains(value.id) ? kernel_.definition(value) : nullptr;
    if (!inst || !is_update(*inst, value)) return false;
    updated_.insert(value.id);
    return true;
  }

  std::optional<Op> combine;

 private:
  bool is_free(Value value) const { return !follows_.contains(value.id); }

  bool is_update(const Inst& inst, Value value) {
    if (inst.op == Op::Select || inst.op == Op::If)
      return is_free(inst.operands[0]) && updates(chosen(inst, value, true)) &&
             updates(chosen(inst, value, false));
    if (!loops::is_update(inst.op)) return false;
    const Op op = inst.op == Op::Sub ? Op::Add : inst.op;
    if (combine.value_or(op) != op) return false;
    combine = op;
    const Value left = inst.operands[0];
    const Value right = inst.operands[1];
    return is_free(right) ? updates(left) : inst.op != Op::Sub && is_free(left) && updates(right);
  }

  const Kernel& kernel_;
  std::set<int> follows_;
  std::set<int> updated_;
};

// Bounds on values with the carried one taken for 0, where some conditions are known.
class Gains {
 public:
  Gains(const Outline& outline, const Inst& loop, Value carried, const Inst* given)
      : kernel_(outline.kernel),
        follows_(loops::late_values(outline, loop, {carried}).ids),
        known_{{carried.id, {0, 0}}} {
    for (Outline::Place at = given ? outline.place(*given) : Outline::Place{&loop}; at.owner != &loop;
         at = outline.place(*at.owner)) {
      const int64_t holds = at.region == 0;
      if (at.owner->op == Op::If) known_[IfOp{*at.owner}.condition().id] = {holds, holds};
    }
  }

  Interval of(Value value) {
    if (value.is_constant()) return kernel_.range(value);
    if (!known_.contains(value.id)) known_[value.id] = derive(value);
    return known_[value.id];
  }

 private:
  Interval derive(Value value) {
    const Inst* inst = kernel_.definition(value);
    if (inst && (inst->op == Op::Select || inst->op == Op::If)) {
      const Interval condition = of(inst->operands[0]);
      return hull(of(chosen(*inst, value, condition.high == 1)),
                  of(chosen(*inst, value, condition.low == 1)));
    }
    if (inst && inst->op == Op::Convert && inst->operands[0].type == Type::Bool) return of(inst->operands[0]);
    if (!inst || !follows_.contains(value.id)) return kernel_.range(value);
    return unwrapped_range(inst->op, std::array{of(inst->operands[0]), of(inst->operands[1])});
  }

  const Kernel& kernel_;
  std::set<int> follows_;
  std::map<int, Interval> known_;
};

}  // namespace

std::optional<Op> sole_update(const Outline& outline, const Inst& loop, size_t i) {
  UpdateSearch search(outline, loop, ForOp(loop).carried()[i]);
  return search.updates(ForOp(loop).next()[i]) ? search.combine : std::nullopt;
}

Interval gain(const Outline& outline, const Inst& loop, size_t i, const Inst* given) {
  return Gains(outline, loop, ForOp(loop).carried()[i], given).of(ForOp(loop).next()[i]);
}

}  // namespace qc::teams
