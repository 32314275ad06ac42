#include "compiler/transform/carry.h"

#include <algorithm>
#include <set>

#include "compiler/analysis/outline.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/thresholds.h"

namespace qc::transform {
namespace {

using namespace ir;

class Carrier : public Rewriter {
 public:
  using Rewriter::Rewriter;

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
        b.op(Op::Le, (*this)[inst.operands[0]], (*this)[inst.operands[1]]),
        [&] { return carry(inst, handovers); }, [&] { return (*this)[std::span(inst.operands).subspan(2)]; });
  }

  static Value counter(const Inst& loop) { return loop.regions[0].arguments[0]; }

  bool is_plain(const Inst& inst, Op op) const {
    return inst.op == op && inst.access.inside == analysis::every_dimension(source.buffers[inst.index]);
  }

  bool are_apart(const Inst& one, const Inst& two) const {
    for (size_t d = 0; one.index == two.index && d < source.indices(one).size(); ++d) {
      if (one.operands[d].is_constant() && two.operands[d].is_constant() &&
          one.operands[d].bits != two.operands[d].bits && (one.access.inside & two.access.inside) >> d & 1) {
        return true;
      }
    }
    return one.index != two.index;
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

  std::vector<Handover> find_handovers(const Inst& loop) const {
    const Block& body = loop.regions[0];
    std::vector<Handover> found;
    std::vector<const Inst*> loads;
    if (std::ssize(body.insts) > threshold::carried_body_code()) return found;
    for (const auto& inst : body.insts) {
      if (is_plain(*inst, Op::Load) && source.buffers[inst->index].written) loads.push_back(inst.get());
      if (!is_plain(*inst, Op::Store)) continue;
      const auto load = std::ranges::find_if(loads, [&](const Inst* earlier) {
        return earlier->index == inst->index && hands_over(loop, *inst, *earlier);
      });
      const auto interferes = [&](const Inst& other) {
        return is_access(other.op) && &other != inst.get() && &other != *load && !are_apart(other, *inst);
      };
      if (load == loads.end() ||
          contains(body, [&](const Inst& other) { return other.op != Op::Load && interferes(other); }))
        continue;
      const bool is_seen = contains(
          body, [&](const Inst& other) { return interferes(other) || analysis::may_fault(source, other); });
      found.push_back(
          {*load, inst.get(), !is_seen && std::ranges::equal((*load)->operands, source.indices(*inst))});
    }
    return found;
  }

  Values first_indices(const Inst& loop, const Inst& load) {
    Values indices;
    for (const Value& index : load.operands) {
      const Affine old = Affine::of(source, index);
      Affine first{old.type, old.constant};
      for (const auto& [value, coefficient] : old.terms)
        first.add(Affine::of(b.kernel(), (*this)[value == counter(loop) ? loop.operands[0] : value]),
                  coefficient);
      indices.push_back(b.sum(first));
    }
    return indices;
  }

  Values carry(const Inst& loop, const std::vector<Handover>& handovers) {
    Values start = (*this)[std::span(loop.operands).subspan(2)];
    const size_t own = start.size();
    for (const auto& [load, store, stores_once] : handovers) {
      start.push_back(b.load(load->index, first_indices(loop, *load), load->access));
      if (stores_once) postponed_.insert(store);
    }
    Values results =
        b.loop((*this)[loop.operands[0]], (*this)[loop.operands[1]], start, [&](Value k, Values carried) {
          for (size_t i = 0; i < handovers.size(); ++i) loaded_[handovers[i].load] = carried[own + i];
          carried.insert(carried.begin(), k);
          Values yields = emit(loop.regions[0], carried);
          for (const Handover& handover : handovers)
            yields.push_back((*this)[handover.store->operands.back()]);
          return yields;
        });
    for (size_t i = 0; i < handovers.size(); ++i) {
      const auto& [load, store, stores_once] = handovers[i];
      if (stores_once) b.store(store->index, first_indices(loop, *load), results[own + i], store->access);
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
  Carrier(kernel, builder).emit(kernel.body);
  return builder.finish();
}

}  // namespace qc::transform
