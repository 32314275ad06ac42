// Each such store first goes to two private elements, one for its value and one that says it has happened.
// Promoting those to registers does the rest.
#include "compiler/transform/last_stores.h"

#include <algorithm>
#include <map>

#include "compiler/analysis/outline.h"
#include "compiler/ir/views.h"
#include "compiler/transform/registers.h"

namespace qc::transform {
namespace {

using namespace ir;

std::vector<const Inst*> stores_to_postpone(const analysis::Outline& outline, const Inst& loop) {
  const Kernel& kernel = outline.kernel;
  std::map<int, std::vector<const Inst*>> by_buffer;
  const bool may_be_seen = contains(ForOp(loop).body(), [&](const Inst& inst) {
    if (is_access(inst.op)) by_buffer[inst.buffer()].push_back(&inst);
    return analysis::may_fault(kernel, inst) || inst.op == Op::Barrier || inst.op == Op::While;
  });
  std::vector<const Inst*> stores;
  for (const auto& [buffer, accesses] : by_buffer) {
    const Inst& store = *accesses.front();
    if (!may_be_seen && accesses.size() == 1 && store.op == Op::Store &&
        outline.place(store).owner->op == Op::If && kernel.buffers[buffer].space == Space::Global &&
        std::ranges::none_of(kernel.indices(store),
                             [&](Value index) { return outline.is_within(index.id, loop); }))
      stores.push_back(&store);
  }
  return stores;
}

}  // namespace

Kernel keep_last_stores(const Kernel& kernel) {
  struct Waiting {
    int value, flag;  // Buffers.
  };
  const analysis::Outline outline(kernel);
  std::map<const Inst*, Waiting> waiting;
  const Values only{integer(0)};
  Kernel result = rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    Builder& b = r.b;
    if (const auto found = waiting.find(&inst); found != waiting.end()) {
      b.store(found->second.value, only, r[AccessOp{kernel, inst}.value()]);
      b.store(found->second.flag, only, integer(1));
      return Values{};
    }
    std::vector<const Inst*> stores;
    if (inst.op == Op::For) stores = stores_to_postpone(outline, inst);
    std::erase_if(stores, [&](const Inst* store) { return waiting.contains(store); });
    for (const Inst* store : stores) {
      const Buffer& array = kernel.buffers[store->buffer()];
      const Waiting own{b.add_buffer({"last_" + array.name, array.type, {{1}}, Space::Private}),
                        b.add_buffer({"is_stored", Type::I32, {{1}}, Space::Private})};
      b.store(own.flag, only, integer(0));
      waiting[store] = own;
    }
    Values results = r.copy(inst);
    for (const Inst* store : stores) {
      const Waiting own = waiting[store];
      b.location = store->location;
      b.when(b.op(Op::Ne, b.load(own.flag, only), integer(0)), [&] {
        b.store(store->buffer(), r[kernel.indices(*store)], b.load(own.value, only), store->access);
      });
    }
    return results;
  });
  return waiting.empty() ? std::move(result) : promote_private_arrays(result);
}

}  // namespace qc::transform
