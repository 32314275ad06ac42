// A processor guesses which way a branch goes, and a wrong guess costs it some fifty instructions. It guesses
// well where a branch follows the counters, fails a check, ends a loop or finds a new record, so those stay.
// A branch that tests what this round has loaded may go either way, and is flattened if it is short,
// unless each round would then wait for a load of the round before.
#include "compiler/transform/predicate.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/thresholds.h"

namespace qc::transform {
namespace {

using namespace ir;

constexpr int most_traced = 200;

// The side of a branch on which the kernel ends.
const Block* failing_side(const Inst& branch) {
  const auto found = std::ranges::find_if(branch.regions, [](const Block& side) {
    return std::ranges::any_of(side.insts, [](const auto& inst) { return inst->op == Op::Fault; });
  });
  return found == branch.regions.end() ? nullptr : &*found;
}

// Of running the block whether or not it is wanted.
int64_t cost(const Block& block) {
  int64_t total = 0;
  for (const auto& inst : block.insts) {
    const bool is_slow = is_transcendental(inst->op) || inst->op == Op::Div || inst->op == Op::Rem ||
                         inst->op == Op::Sqrt || inst->op == Op::Round;
    const bool can_run =
        is_pure(inst->op) || inst->op == Op::If || inst->op == Op::Load || inst->op == Op::Store;
    total += can_run && !is_slow ? 1 : threshold::predicated_code() + 1;
    for (const Block& side : inst->regions) total += &side == failing_side(*inst) ? 0 : cost(side);
  }
  return total;
}

class Predicator : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Values rewrite(const Inst& inst) override {
    if (is_loop(inst.op)) return copy_loop(inst);
    note_data(inst);
    if (inst.op == Op::If && (mask_ || is_worth_flattening(inst))) return flatten(inst);
    if (!mask_ || !is_access(inst.op)) return copy(inst);
    Values operands = (*this)[inst.operands];
    operands.push_back(mask_);
    Access access = inst.access;
    access.masked = true;
    return copy(inst, operands, access);
  }

  Values copy_loop(const Inst& loop) {
    if (loop.op == Op::While) note_exit(WhileOp(loop).again());
    std::set<int> outer = std::exchange(loaded_, {});
    ++depth_;
    Values results = copy(loop);
    --depth_;
    loaded_ = std::move(outer);
    return results;
  }

  void note_exit(Value condition) {
    const Inst* inst = source.definition(condition);
    if (!inst || condition.type != Type::Bool || !exits_.insert(condition.id).second) return;
    for (const Value operand : inst->operands) note_exit(operand);
    if (inst->op != Op::If) return;
    for (const bool holds : {true, false}) note_exit(chosen(*inst, condition, holds));
  }

  bool is_loaded(Value value) const { return loaded_.contains(value.id); }

  void note_data(const Inst& inst) {
    const bool loads = inst.op == Op::Load || (inst.op == Op::If && contains(IfOp{inst}.then(), Op::Load));
    if (!loads && std::ranges::none_of(inst.operands, [&](Value operand) { return is_loaded(operand); }))
      return;
    for (const Value result : inst.results) loaded_.insert(result.id);
  }

  // As `if x[i] > best; best = x[i]; ...; end` does.
  bool keeps_a_record(const Inst& branch) const {
    const Inst* test = source.definition(IfOp{branch}.condition());
    if (!test || !is_comparison(test->op)) return false;
    return std::ranges::any_of(branch.results, [&](Value result) {
      const Values sides{chosen(branch, result, true), chosen(branch, result, false)};
      return std::ranges::is_permutation(sides, test->operands) &&
             !std::ranges::all_of(sides, [&](Value side) { return is_loaded(side); });
    });
  }

  // Whether the value is made, within the loop's round, of one for which `is_source` holds.
  bool follows_from(Value value, const std::function<bool(Value)>& is_source) const {
    std::set<int> seen;
    for (Values left{value}; !left.empty() && std::ssize(seen) < most_traced;) {
      const Value next = left.back();
      left.pop_back();
      if (next.is_constant() || !seen.insert(next.id).second) continue;
      if (is_source(next)) return true;
      const Inst* inst = source.definition(next);
      if (!inst || is_loop(inst->op)) continue;
      left.insert(left.end(), inst->operands.begin(), inst->operands.end());
      if (inst->op == Op::If)
        left.insert(left.end(), {chosen(*inst, next, true), chosen(*inst, next, false)});
    }
    return false;
  }

  // As `if d[u] + w < d[v]; d[v] = d[u] + w; end` does.
  bool keeps_a_record_in_memory(const Inst& branch) const {
    return follows_from(IfOp{branch}.condition(), [&](Value value) {
      const Inst* load = source.definition(value, Op::Load);
      return load && std::ranges::any_of(branch.regions, [&](const Block& side) {
               return contains(side, [&](const Inst& inst) {
                 return inst.op == Op::Store && inst.buffer() == load->buffer();
               });
             });
    });
  }

  // As `if c; state = table[state]; end` does.
  bool chases_a_pointer(const Inst& branch) const {
    const auto is_carried = [&](Value value) {
      return source.values[value.id].is_argument && !counted_by(source, value);
    };
    const auto is_chased = [&](Value value) {
      const Inst* load = source.definition(value, Op::Load);
      return load && follows_from(load->operands.front(), is_carried);
    };
    return std::ranges::any_of(branch.results, [&](Value result) { return follows_from(result, is_chased); });
  }

  bool is_worth_flattening(const Inst& branch) const {
    const IfOp sides{branch};
    return depth_ > 0 && is_loaded(sides.condition()) && !exits_.contains(sides.condition().id) &&
           !failing_side(branch) && !keeps_a_record(branch) &&
           cost(sides.then()) + cost(sides.otherwise()) <= threshold::predicated_code() &&
           !keeps_a_record_in_memory(branch) && !chases_a_pointer(branch);
  }

  Values emit_masked(const Block& block, Value mask) {
    const Value outer = std::exchange(mask_, mask);
    Values yields = emit(block);
    mask_ = outer;
    return yields;
  }

  Values flatten(const Inst& branch) {
    const IfOp sides{branch};
    const Value condition = (*this)[sides.condition()];
    const auto mask_for = [&](bool holds) {
      const Value own = holds ? condition : b.op(Op::Not, condition);
      return mask_ ? b.both(mask_, own) : own;
    };
    if (const Block* failing = failing_side(branch)) {
      const bool fails_if = failing == &sides.then();
      b.when(mask_for(fails_if), [&] { emit_masked(*failing, {}); });
      return emit(sides.side(!fails_if));
    }
    Values results = emit_masked(sides.then(), mask_for(true));
    const Values others = emit_masked(sides.otherwise(), mask_for(false));
    for (size_t i = 0; i < results.size(); ++i) results[i] = b.select(condition, results[i], others[i]);
    return results;
  }

  int depth_ = 0;         // Of loops.
  std::set<int> loaded_;  // The values that follow from a load in this round of the innermost loop.
  std::set<int> exits_;   // The conditions that a While's test is made of.
  Value mask_;            // None outside a flattened branch.
};

}  // namespace

Kernel predicate_branches(const Kernel& kernel) {
  Builder builder(kernel);
  Predicator(kernel, builder).emit(kernel.body);
  return builder.finish();
}

bool loads_wait_for_selects(const Kernel& kernel) {
  const Dependence is_loaded(kernel, [](const Inst& inst) { return inst.op == Op::Load; });
  const Dependence is_selected(kernel, [&](const Inst& inst) {
    return inst.op == Op::Select && is_loaded(SelectOp{inst}.condition());
  });
  return contains(kernel.body, [&](const Inst& inst) {
    return inst.op == Op::Load && is_selected(inst.operands.front());
  });
}

}  // namespace qc::transform
