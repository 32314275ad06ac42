#include "compiler/transform/overflow_checks.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/analysis/outline.h"
#include "compiler/ir/dead_code.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"

namespace qc::transform {
namespace {

using namespace ir;

class Sinker : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  enum class Checks : uint8_t { Sunk, Dropped, Kept };

  Values rewrite(const Inst& inst) override {
    if (const Value usual = checks_ == Checks::Dropped ? checked_value(source, inst) : Value{})
      return {(*this)[usual]};
    const std::set<size_t> totals =
        checks_ == Checks::Sunk && inst.op == Op::For ? totals_of(inst) : std::set<size_t>{};
    if (totals.empty()) return copy(inst);
    const auto run = [&](Checks checks) {
      checks_ = checks;
      Values results = copy(inst);
      checks_ = Checks::Sunk;
      return results;
    };
    Values hasty = run(Checks::Dropped);
    Value are_finite = boolean(true);
    for (const size_t i : totals)
      are_finite = b.both(are_finite, b.op(Op::Lt, b.op(Op::Abs, hasty[i]), real(HUGE_VAL, hasty[i].type)));
    return b.branch(
        are_finite, [&] { return hasty; }, [&] { return run(Checks::Kept); });
  }

  // Results of the loop that are all finite only if no check in it fails. None if it cannot run twice.
  std::set<size_t> totals_of(const Inst& loop) {
    std::set<size_t> totals;
    const bool is_unfit = contains(ForOp(loop).body(), [&](const Inst& inst) {
      if (!checked_value(source, inst)) return has_effect(source, inst);
      Value value = inst.result();
      for (const Inst* owner = outline_.place(inst).owner; owner->op == Op::For;
           owner = outline_.place(*owner).owner) {
        const std::set<size_t> spoiled = yields_spoiled_by(value, *owner);
        const auto total = std::ranges::find_if(spoiled, [&](size_t i) { return stays_spoiled(*owner, i); });
        if (total == spoiled.end()) break;
        if (owner == &loop) return totals.insert(*total), false;
        value = owner->results[*total];
      }
      return true;
    });
    return is_unfit ? std::set<size_t>{} : totals;
  }

  bool stays_spoiled(const Inst& loop, size_t i) {
    return yields_spoiled_by(ForOp(loop).carried()[i], loop).contains(i);
  }

  // Those of the loop that are not finite in a round in which `start`, a value of its body, is not.
  std::set<size_t> yields_spoiled_by(Value start, const Inst& loop) {
    std::set<size_t> yields;
    std::set<int> seen;
    for (Values open{start}; !open.empty();) {
      const Value value = open.back();
      open.pop_back();
      if (!seen.insert(value.id).second) continue;
      for (const auto& [user, region, index] : outline_.uses(value)) {
        if (user == &loop) yields.insert(index);
        if (outline_.place(*user).owner != &loop) continue;
        const bool computes =
            user->op == Op::Add || user->op == Op::Sub || user->op == Op::Mul || user->op == Op::Neg;
        if (computes || checked_value(source, *user) == value) open.push_back(user->result());
        if (user->op != Op::For || region >= 0) continue;
        const size_t i = index - ForOp(*user).bounds().size();
        if (stays_spoiled(*user, i)) open.push_back(user->results[i]);
      }
    }
    return yields;
  }

  const analysis::Outline outline_{source};
  Checks checks_ = Checks::Sunk;
};

}  // namespace

Value checked_value(const Kernel& kernel, const Inst& inst) {
  if (inst.op != Op::If || inst.results.size() != 1 || !IfOp{inst}.then().insts.empty()) return {};
  const Value usual = IfOp{inst}.then().yields.front();
  const Inst* test = kernel.definition(IfOp{inst}.condition(), Op::Lt);
  if (!test || !is_float(usual.type) || test->operands.back() != real(HUGE_VAL, usual.type)) return {};
  const Inst* size = kernel.definition(test->operands.front(), Op::Abs);
  return size && size->operands.front() == usual ? usual : Value{};
}

Kernel sink_overflow_checks(const Kernel& kernel) {
  Builder builder(kernel);
  Sinker(kernel, builder).emit(kernel.body);
  return builder.finish();
}

std::optional<Kernel> without_overflow_checks(const Kernel& kernel) {
  std::set<const Inst*> checks;
  for (const auto& inst : kernel.body.insts) {
    if (checked_value(kernel, *inst)) checks.insert(inst.get());
  }
  if (checks.empty()) return std::nullopt;
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    return checks.contains(&inst) ? Values{r[checked_value(kernel, inst)]} : r.copy(inst);
  });
}

}  // namespace qc::transform
