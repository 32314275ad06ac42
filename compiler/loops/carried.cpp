#include "compiler/loops/carried.h"

#include <algorithm>
#include <set>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/views.h"

namespace qc::loops {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
using Kind = Carried::Kind;

// A place where a new value takes over.
struct Replacement {
  Value value;
  Value condition;  // Set if it is taken just when this is true.
  Value kept;       // The value when that is false.
  Outline::Place place;
};

// Follows one carried value through the body.
class Chain {
 public:
  Chain(const Outline& outline, const Inst& loop, size_t which)
      : outline_(outline), loop_(loop), which_(which) {
    add(ir::ForOp(loop).carried()[which]);
    for (size_t next = 0; next < members_.size(); ++next) {
      for (const Outline::Use& use : outline.uses(members_[next])) follow(use);
    }
    for (const Value& member : members_) inspect(member);
  }

  bool has(Value value) const { return ids.contains(value.id); }

  std::set<int> ids;
  std::set<Op> updates;
  std::vector<Replacement> replacements;
  std::vector<const Inst*> readers;
  bool has_or = false;

 private:
  void add(Value value) {
    if (ids.insert(value.id).second) members_.push_back(value);
  }

  void follow(const Outline::Use& use) {
    const Inst& user = *use.user;
    const bool is_yield = use.region >= 0;
    if (&user == &loop_) {
      if (use.index != which_) readers.push_back(&user);
    } else if (is_loop(user.op)) {
      const ir::LoopOp inner{user};
      const size_t skipped = is_yield ? !inner.is_counted() : inner.bounds().size();
      if (use.index < skipped) return readers.push_back(&user);
      add(user.results[use.index - skipped]);
      add(inner.carried()[use.index - skipped]);
    } else if (user.op == Op::If && is_yield) {
      add(user.results[use.index]);
    } else if ((user.op == Op::Select && use.index > 0) || is_update(user.op)) {
      add(user.result());
    } else {
      readers.push_back(&user);
    }
  }

  void merges(const Inst& inst, Value value, Value condition = {}, Value kept = {}) {
    if (!has(value)) replacements.push_back({value, condition, kept, outline_.place(inst)});
  }

  void inspect(Value member) {
    const ir::ValueInfo& info = outline_.kernel.values[member.id];
    const Inst& inst = *info.definition;
    if (&inst == &loop_) return merges(inst, ir::ForOp(inst).next()[which_]);
    if (info.is_argument) return;
    const size_t i = result_index(inst, member);
    if (is_loop(inst.op)) {
      merges(inst, ir::LoopOp{inst}.start()[i]);
      merges(inst, ir::LoopOp{inst}.next()[i]);
    } else if (inst.op == Op::If || inst.op == Op::Select) {
      const Value otherwise = chosen(inst, member, false);
      merges(inst, chosen(inst, member, true), inst.operands[0], otherwise);
      merges(inst, otherwise);
    } else if (has(inst.operands[1]) && (has(inst.operands[0]) || inst.op == Op::Sub)) {
      readers.push_back(&inst);
    } else if (inst.op == Op::Or && member.type == Type::Bool) {
      // The builder's spelling of `condition ? true : flag`.
      merges(inst, ir::boolean(true), inst.operands[has(inst.operands[0]) ? 1 : 0]);
      has_or = true;
    } else {
      updates.insert(inst.op == Op::Sub ? Op::Add : inst.op);
    }
  }

  const Outline& outline_;
  const Inst& loop_;
  size_t which_;
  ir::Values members_;
};

Carried classify(const Chain& chain, Type type) {
  Carried carried{.chain = chain.ids};
  if (!chain.readers.empty()) return {.chain = chain.ids, .reader = chain.readers.front()};
  const auto raises = [](const Replacement& replacement) { return replacement.value.is(1); };
  if (type == Type::Bool && chain.updates.empty() && std::ranges::all_of(chain.replacements, raises)) {
    carried.kind = Kind::Reduction;
    carried.combine = Op::Or;
  } else if (chain.updates.empty() && !chain.has_or) {
    carried.kind = Kind::Last;
    carried.is_mark =
        type == Type::I32 && std::ranges::all_of(chain.replacements, [&](const Replacement& replacement) {
          return replacement.value.is_constant() && replacement.value.bits >= 0 &&
                 replacement.value == chain.replacements[0].value;
        });
  } else if (chain.updates.size() == 1 && chain.replacements.empty()) {
    carried.kind = Kind::Reduction;
    carried.combine = *chain.updates.begin();
  }
  return carried;
}

// Whether `condition` is the comparison, or that and other things which `follows` does not mark.
bool implies(const ir::Kernel& kernel, Value condition, const Inst& comparison,
             const ir::Dependence& follows) {
  const Inst* both = kernel.definition(condition, Op::And);
  if (!both || follows(both->operands[0]) == follows(both->operands[1]))
    return condition == comparison.result();
  return implies(kernel, both->operands[follows(both->operands[0]) ? 0 : 1], comparison, follows);
}

// The conditions, besides its own, on which it depends whether the one replacement of a value lasts to the
// end of the iteration.
std::set<std::pair<int, bool>> outer_guards(const ir::Kernel& kernel, const Chain& chain) {
  std::set<std::pair<int, bool>> guards;
  for (const int id : chain.ids) {
    const Inst& inst = *kernel.values[id].definition;
    if (inst.op != Op::If && inst.op != Op::Select) continue;
    const Value member = *std::ranges::find(inst.results, id, &Value::id);
    const Value then = chosen(inst, member, true);
    const Value otherwise = chosen(inst, member, false);
    if (chain.has(then) && chain.has(otherwise) && then != otherwise)
      guards.emplace(inst.operands[0].id, then.id > otherwise.id);
  }
  return guards;
}

// Recognises a search for the extreme value, whose comparison decides nothing but what the search notes.
bool find_search(const Outline& outline, const Inst& loop, const std::vector<Chain>& chains, size_t best,
                 std::vector<Carried>& carried) {
  const Chain& chain = chains[best];
  if (chain.readers.size() != 1 || chain.replacements.size() != 1 || !chain.updates.empty()) return false;
  const Inst& comparison = *chain.readers[0];
  const Replacement& taken = chain.replacements[0];
  if ((comparison.op != Op::Lt && comparison.op != Op::Le) || !taken.condition) return false;
  const bool is_max = chain.has(comparison.operands[0]);
  const ir::Dependence follows(outline.kernel, [&](const Inst& inst) { return &inst == &comparison; });
  if (comparison.operands[is_max] != taken.value || follows(taken.value) ||
      !implies(outline.kernel, taken.condition, comparison, follows)) {
    return false;
  }
  if (taken.kept != comparison.operands[!is_max]) return false;
  const auto acts = [&](const Inst& inst) { return ir::has_effect(outline.kernel, inst); };
  const bool decides_effects = ir::contains(ir::ForOp(loop).body(), [&](const Inst& inst) {
    if (inst.regions.empty()) return acts(inst) && follows.any(inst.operands);
    return follows.diverges(inst) && std::ranges::any_of(inst.regions, [&](const ir::Block& region) {
             return ir::contains(region, acts);
           });
  });
  if (decides_effects) return false;

  std::vector<Carried> found = carried;
  for (size_t i = 0; i < found.size(); ++i) {
    if (i == best || !follows(loop.results[i])) continue;
    const std::vector<Replacement>& own = chains[i].replacements;
    if (found[i].kind == Kind::Recurrence || own.size() != 1 || own[0].condition != taken.condition ||
        own[0].place != taken.place || follows(own[0].value) ||
        outer_guards(outline.kernel, chains[i]) != outer_guards(outline.kernel, chain)) {
      return false;
    }
    if (found[i].kind == Kind::Last && !found[i].is_mark) found[i].kind = Kind::Winner;
    found[i].first_wins = comparison.op == Op::Lt;
  }
  found[best] = {.kind = Kind::Best,
                 .combine = is_max ? Op::Max : Op::Min,
                 .first_wins = comparison.op == Op::Lt,
                 .chain = chain.ids};
  carried = std::move(found);
  return true;
}

}  // namespace

std::string carried_name(const ir::Kernel& kernel, const Carried& carried) {
  for (const int id : carried.chain) {
    if (!kernel.values[id].name.empty()) return kernel.values[id].variable();
  }
  return {};
}

std::vector<Carried> classify_carried(const Outline& outline, const Inst& loop) {
  std::vector<Chain> chains;
  std::vector<Carried> carried;
  carried.reserve(loop.results.size());
  for (size_t i = 0; i < loop.results.size(); ++i)
    carried.push_back(classify(chains.emplace_back(outline, loop, i), loop.results[i].type));
  for (size_t i = 0; i < carried.size(); ++i) {
    if (carried[i].kind == Kind::Recurrence && find_search(outline, loop, chains, i, carried)) break;
  }
  return carried;
}

}  // namespace qc::loops
