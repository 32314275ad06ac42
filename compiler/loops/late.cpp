#include "compiler/loops/late.h"

#include <algorithm>

#include "compiler/ir/views.h"

namespace qc::loops {
namespace {

using namespace ir;
using analysis::Outline;

// The values that one use passes its value on to.
Values receivers(const Outline::Use& use) {
  const Inst& user = *use.user;
  const bool is_yield = use.region >= 0;
  if (!is_loop(user.op))
    return user.op == Op::If && is_yield ? Values{user.results[use.index]} : user.results;
  const LoopOp loop{user};
  const size_t steering = is_yield ? !loop.is_counted() : loop.bounds().size();
  if (use.index < steering) return user.results;
  return {user.results[use.index - steering], loop.carried()[use.index - steering]};
}

void note_writes(const Block& block, std::set<int>& buffers) {
  walk(block, [&](const Inst& inst) {
    if (is_access(inst.op) && inst.op != Op::Load) buffers.insert(inst.buffer());
  });
}

Values loads_of(const Kernel& kernel, const Block& body, std::set<int> written) {
  Values loads;
  walk(body, [&](const Inst& inst) {
    if (is_loop(inst.op)) note_writes(LoopOp{inst}.body(), written);
    if (!is_access(inst.op)) return;
    if (inst.op != Op::Load) {
      written.insert(inst.buffer());
    } else if (written.contains(inst.buffer()) || kernel.buffers[inst.buffer()].space != Space::Global) {
      loads.push_back(inst.result());
    }
  });
  return loads;
}

}  // namespace

bool Late::steers(const Inst& inst) const {
  if (inst.op == Op::For) return std::ranges::any_of(ForOp(inst).bounds(), std::cref(*this));
  return inst.op == Op::While ? (*this)(WhileOp(inst).again())
                              : inst.op == Op::If && (*this)(inst.operands[0]);
}

Late late_values(const Outline& outline, const Inst& loop, Values seeds) {
  Late late;
  while (!seeds.empty()) {
    const Value value = seeds.back();
    seeds.pop_back();
    if (!late.ids.insert(value.id).second) continue;
    for (const Outline::Use& use : outline.uses(value)) {
      if (use.user != &loop) std::ranges::copy(receivers(use), std::back_inserter(seeds));
    }
  }
  return late;
}

Values rewritten_loads(const Outline& outline, const Inst& loop) {
  std::set<int> written;
  note_writes(ForOp(loop).body(), written);
  return loads_of(outline.kernel, ForOp(loop).body(), std::move(written));
}

Values loads_after_stores(const Outline& outline, const Inst& loop) {
  return loads_of(outline.kernel, ForOp(loop).body(), {});
}

}  // namespace qc::loops
