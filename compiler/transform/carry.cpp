#include "compiler/transform/carry.h"

#include <algorithm>
#include <set>

#include "compiler/analysis/outline.h"
#include "compiler/ir/ownership.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"

namespace qc::transform {
namespace {

using namespace ir;

class Carrier : public Rewriter {
 public:
  using Rewriter::Rewriter;

  bool has_postponed() const { return !postponed_.empty(); }

 private:
  struct Handover {
    const Inst* load;
    const Inst* store;
    bool stores_once;  // The element is always the same, and only the last store can be seen.
  };

  Values rewrite(const Inst& inst) override {
    if (loaded_.contains(&inst)) return {loaded_[&inst]};
    if (postponed_.contains(&inst)) return {};
    const std::vector<Handover> handovers =
        inst.op == Op::For ? find_handovers(inst) : std::vector<Handover>{};
    if (handovers.empty()) return copy(inst);
    return b.branch(
        b.op(Op::Le, (*this)[ForOp(inst).first()], (*this)[ForOp(inst).last()]),
        [&] { return carry(inst, handovers); }, [&] { return (*this)[ForOp(inst).start()]; });
  }

  static Value counter(const Inst& loop) { return ForOp(loop).counter(); }

  bool is_inside(const Inst& inst) const { return AccessOp{source, inst}.is_inside(); }

  // Outside the array, such a pair adds to a 0 and drops the result, so it may carry anything.
  bool only_updates(const Inst& load, const Inst& store) const {
    const Inst* change = source.definition(AccessOp{source, store}.value());
    const auto is_only_use = [&](Value value, const Inst* user) {
      return outline_.uses(value).size() == 1 && outline_.uses(value).front().user == user;
    };
    return load.access.mode != Boundary::Checked && load.access.mode == store.access.mode &&
           std::ranges::equal(load.operands, source.indices(store)) && change && is_pure(change->op) &&
           is_only_use(load.result(), change) && is_only_use(change->result(), &store);
  }

  // What a store just before the loop has put where the load reads.
  Value stored_before(const Inst& loop, const Inst& load) const {
    const auto [owner, region] = outline_.place(loop);
    const auto& insts = (owner ? owner->regions[region] : source.body).insts;
    const Inst* before = nullptr;
    for (auto inst = insts.begin(); inst->get() != &loop; ++inst) {
      if (!is_pure((*inst)->op) && (*inst)->op != Op::Load) before = inst->get();
    }
    const bool is_same = before && before->op == Op::Store && before->buffer() == load.buffer() &&
                         before->access.mode == load.access.mode &&
                         std::ranges::equal(source.indices(*before), load.operands);
    return is_same ? (*this)[AccessOp{source, *before}.value()] : Value{};
  }

  // Whether the load's element in the next iteration is the store's in this one.
  bool hands_over(const Inst& loop, const Inst& store, const Inst& load) const {
    for (size_t d = 0; d < load.operands.size(); ++d) {
      Affine next = Affine::of(source, load.operands[d]);
      next.constant += next.coefficient(counter(loop));
      const auto is_unpredictable = [&](const Affine::Term& term) {
        return term.value != counter(loop) && outline_.is_within(term.value.id, loop);
      };
      if (next != Affine::of(source, store.operands[d]) || std::ranges::any_of(next.terms, is_unpredictable))
        return false;
    }
    return true;
  }

  bool is_in_each_round(const Inst& loop, const Inst& inst) const {
    return outline_.place(inst).owner == &loop;
  }

  // A load in a branch is made once before the loop, unasked, which must not meet another position's store.
  bool may_be_carried(const Inst& loop, const Inst& load, const Inst& store) const {
    const bool are_inside = is_inside(load) && is_inside(store);
    if (is_in_each_round(loop, load)) return are_inside || only_updates(load, store);
    return are_inside && source.ordered && outline_.loop_around(load) == &loop &&
           source.buffers[load.buffer()].constant_count() != 0;
  }

  std::vector<Handover> find_handovers(const Inst& loop) const {
    const Block& body = ForOp(loop).body();
    std::vector<Handover> found;
    if (std::ssize(body.insts) > threshold::carried_body_code()) return found;
    std::vector<const Inst*> accesses;
    walk(body, [&](const Inst& inst) {
      if (is_access(inst.op) && source.buffers[inst.buffer()].written) accesses.push_back(&inst);
    });
    if (std::ssize(accesses) > threshold::carried_body_code()) return found;
    for (auto store = accesses.begin(); store != accesses.end(); ++store) {
      if ((*store)->op != Op::Store || !is_in_each_round(loop, **store)) continue;
      const auto load = std::find_if(accesses.begin(), store, [&](const Inst* earlier) {
        return earlier->op == Op::Load && earlier->buffer() == (*store)->buffer() &&
               hands_over(loop, **store, *earlier) && may_be_carried(loop, *earlier, **store);
      });
      const auto overwrites = [&](const Inst* access) {
        return [&, access](const Inst* other) {
          return other->op != Op::Load && !are_apart(source, *other, *access);
        };
      };
      if (load == store || std::any_of(store + 1, accesses.end(), overwrites(*store)) ||
          std::any_of(accesses.begin(), load, overwrites(*load)))
        continue;
      const bool is_seen =
          std::ranges::any_of(accesses,
                              [&](const Inst* other) {
                                return other != *load && other != *store &&
                                       !are_apart(source, *other, **store);
                              }) ||
          contains(body, [&](const Inst& other) { return analysis::may_fault(source, other); });
      found.push_back(
          {*load, *store, !is_seen && std::ranges::equal((*load)->operands, source.indices(**store))});
    }
    return found;
  }

  Values first_indices(const Inst& loop, const Inst& load) {
    Values indices;
    for (const Value& index : load.operands) {
      const Affine old = Affine::of(source, index);
      Affine first{old.type, old.constant};
      for (const auto& [value, coefficient] : old.terms)
        first.add(Affine::of(b.kernel(), (*this)[value == counter(loop) ? ForOp(loop).first() : value]),
                  coefficient);
      indices.push_back(b.sum(first));
    }
    return indices;
  }

  Values carry(const Inst& loop, const std::vector<Handover>& handovers) {
    Values start = (*this)[ForOp(loop).start()];
    const size_t own = start.size();
    for (const auto& [load, store, stores_once] : handovers) {
      const Value stored = stored_before(loop, *load);
      // It may be only the branch that keeps a load inside.
      const Access access = is_in_each_round(loop, *load) ? load->access : Access{.mode = Boundary::Clamped};
      start.push_back(stored ? stored : b.load(load->buffer(), first_indices(loop, *load), access));
      if (stores_once) postponed_.insert(store);
    }
    Values results = b.loop((*this)[ForOp(loop).first()], (*this)[ForOp(loop).last()], start,
                            [&](Value k, const Values& carried) {
                              for (size_t i = 0; i < handovers.size(); ++i)
                                loaded_[handovers[i].load] = carried[own + i];
                              Values yields = emit_round(ForOp(loop), k, carried);
                              for (const Handover& handover : handovers)
                                yields.push_back((*this)[handover.store->operands.back()]);
                              return yields;
                            });
    for (size_t i = 0; i < handovers.size(); ++i) {
      const auto& [load, store, stores_once] = handovers[i];
      if (stores_once) b.store(store->buffer(), first_indices(loop, *load), results[own + i], store->access);
    }
    results.resize(own);
    return results;
  }

  const analysis::Outline outline_{source};
  std::unordered_map<const Inst*, Value> loaded_;
  std::set<const Inst*> postponed_;
};

}  // namespace

Kernel carry_elements(const Kernel& kernel) {
  Builder builder(kernel);
  Carrier carrier(kernel, builder);
  carrier.emit(kernel.body);
  // A load and a store that have left one loop may leave the next.
  return carrier.has_postponed() ? carry_elements(builder.finish()) : builder.finish();
}

}  // namespace qc::transform
