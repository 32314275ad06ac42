// Marks what the effects need, and then sweeps away the rest. Keeping an instruction keeps the branches and
// loops around it, but of their values only those that steer them. A result or a carried value is followed on
// its own, so a loop loses the variables that nothing reads.
#include "compiler/ir/dead_code.h"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "compiler/ir/views.h"

namespace qc::ir {
namespace {

class Liveness {
 public:
  explicit Liveness(const Kernel& kernel) : kernel_(kernel), live_values_(kernel.values.size()) {
    std::vector<bool> is_loaded(kernel.buffers.size());
    walk(kernel.body, [&](const Inst& inst) {
      nodes_[&inst];
      for (const Block& region : inst.regions) {
        for (const auto& child : region.insts) nodes_[child.get()].parent = &inst;
      }
      if (inst.op == Op::Load || inst.op == Op::CompareSwap) is_loaded[inst.buffer()] = true;
    });
    walk(kernel.body, [&](const Inst& inst) {
      const bool is_unseen = is_access(inst.op) && !is_loaded[inst.buffer()] &&
                             kernel.buffers[inst.buffer()].space == Space::Private &&
                             inst.access.mode != Boundary::Checked;
      if (has_effect(kernel, inst) && !is_unseen) keep(&inst);
    });
    for (const Value& value : kernel.body.yields) need(value);
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      follow(value);
    }
  }

  void sweep(Block& block) {
    std::erase_if(block.insts, [&](const auto& inst) { return !nodes_[inst.get()].is_live; });
    for (const auto& inst : block.insts) {
      for (size_t i = is_control(inst->op) || inst->op == Op::Lanes ? inst->results.size() : 0; i-- > 0;) {
        if (!live_values_[inst->results[i].id]) drop_result(*inst, i);
      }
      for (Block& region : inst->regions) sweep(region);
    }
  }

 private:
  struct Node {
    const Inst* parent = nullptr;
    bool is_live = false;
  };

  void need(Value value) {
    if (value.id < 0 || live_values_[value.id]) return;
    live_values_[value.id] = true;
    pending_.push_back(value);
  }

  void keep(const Inst* inst) {
    for (; inst && !std::exchange(nodes_[inst].is_live, true); inst = nodes_[inst].parent) {
      for (const Value operand : is_loop(inst->op) ? LoopOp{*inst}.bounds() : inst->operands) need(operand);
      if (inst->op == Op::While) need(WhileOp(*inst).again());
      if (inst->op == Op::Modify) need(inst->regions.front().yields.front());
    }
  }

  void follow(Value value) {
    const ValueInfo& info = kernel_.values[value.id];
    const Inst& inst = *info.definition;
    keep(&inst);
    if (inst.op == Op::If || (inst.op == Op::Lanes && !info.is_argument)) {
      for (const Block& side : inst.regions) need(side.yields[result_index(inst, value)]);
    } else if (is_loop(inst.op)) {
      const LoopOp loop{inst};
      const ValueSpan list = info.is_argument ? loop.carried() : inst.results;
      const size_t i = std::ranges::find(list, value) - list.begin();
      if (i == list.size()) return;  // The counter.
      for (const Value part : {inst.results[i], loop.start()[i], loop.next()[i]}) need(part);
    }
  }

  // What goes with the results comes last in each list.
  static void drop_result(Inst& inst, size_t i) {
    const auto erase = [from_end = static_cast<long>(inst.results.size() - i)](Values& values) {
      values.erase(values.end() - from_end);
    };
    erase(inst.results);
    for (Block& region : inst.regions) erase(region.yields);
    if (!is_loop(inst.op)) return;
    erase(inst.operands);
    erase(inst.regions.front().arguments);
  }

  const Kernel& kernel_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<const Inst*, Node> nodes_{kernel_.values.size(), &arena_};
  std::vector<bool> live_values_;
  Values pending_;
};

}  // namespace

bool has_effect(const Kernel& kernel, const Inst& inst) {
  if (inst.op == Op::Load) return !inst.access.flat && AccessOp{kernel, inst}.may_fail_check();
  // A While counts because it may never end.
  constexpr std::array only_compute{Op::If,   Op::For,   Op::Lanes,   Op::Fold,
                                    Op::Scan, Op::Slide, Op::Shuffle, Op::Tally};
  return !is_pure(inst.op) && std::ranges::count(only_compute, inst.op) == 0;
}

void remove_dead_code(Kernel& kernel) { Liveness(kernel).sweep(kernel.body); }

}  // namespace qc::ir
