// The ending of a block is its last stores, after which nothing could see what they wrote. Where the endings
// of a branch's two sides store to the same elements in the same order, each side is emitted with those
// stores withheld, and yields their values. The stores that then follow the branch may in turn be the ending
// of the block around it, so a chain of `elseif` comes down to one store.
#include "compiler/transform/merge_stores.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"

namespace qc::transform {
namespace {

using namespace ir;
using Stores = std::vector<const Inst*>;  // The last comes first.

class StoreMerger : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Values rewrite(const Inst& inst) override {
    if (inst.op == Op::Store) return store(inst, (*this)[AccessOp{source, inst}.value()]), Values{};
    const Stores merged = inst.op == Op::If ? common_ending(inst) : Stores{};
    if (merged.empty()) return copy(inst);
    const IfOp branch{inst};
    Values results =
        b.branch((*this)[branch.condition()], [&] { return withhold(branch.then(), merged.size()); },
                 [&] { return withhold(branch.otherwise(), merged.size()); });
    for (size_t i = merged.size(); i-- > 0; results.pop_back()) store(*merged[i], results.back());
    return results;
  }

  void store(const Inst& inst, Value value) {
    if (withheld_.contains(&inst)) {
      withheld_[&inst] = value;
    } else {
      b.store(inst.buffer(), (*this)[source.indices(inst)], value, inst.access);
    }
  }

  // Emits the block without its last `count` stores, and yields their values too.
  Values withhold(const Block& block, size_t count) {
    Stores stores = ending(block);
    stores.resize(count);
    auto outer = std::exchange(withheld_, {});
    for (const Inst* inst : stores) withheld_[inst] = {};
    Values yields = emit(block);
    for (const Inst* inst : stores) yields.push_back(withheld_[inst]);
    withheld_ = std::move(outer);
    return yields;
  }

  // The stores that nothing later in the block can see. A checked one would lose its own line.
  Stores ending(const Block& block) {
    Stores stores;
    for (size_t i = block.insts.size(); i-- > 0;) {
      const Inst& inst = *block.insts[i];
      const bool is_constant_load =
          inst.op == Op::Load && !source.buffers[inst.buffer()].written && !has_effect(source, inst);
      if (is_pure(inst.op) || is_constant_load) continue;
      if (inst.op == Op::If) std::ranges::copy(common_ending(inst), std::back_inserter(stores));
      if (inst.op != Op::Store || inst.access.mode == Boundary::Checked) break;
      stores.push_back(&inst);
    }
    return stores;
  }

  const Stores& common_ending(const Inst& branch) {
    if (const auto known = endings_.find(&branch); known != endings_.end()) return known->second;
    Stores then = ending(IfOp{branch}.then());
    const Stores otherwise = ending(IfOp{branch}.otherwise());
    const auto is_same_place = [&](const Inst* x, const Inst* y) {
      return x->buffer() == y->buffer() && x->access.mode == y->access.mode &&
             x->access.inside == y->access.inside &&
             std::ranges::equal(source.indices(*x), source.indices(*y));
    };
    then.erase(
        std::mismatch(then.begin(), then.end(), otherwise.begin(), otherwise.end(), is_same_place).first,
        then.end());
    return endings_[&branch] = std::move(then);
  }

  std::map<const Inst*, Value> withheld_;
  std::map<const Inst*, Stores> endings_;
};

}  // namespace

Kernel merge_stores(const Kernel& kernel) {
  Builder builder(kernel);
  StoreMerger(kernel, builder).emit(kernel.body);
  return builder.finish();
}

}  // namespace qc::transform
