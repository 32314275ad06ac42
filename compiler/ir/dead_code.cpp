#include "compiler/ir/dead_code.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace qc::ir {
namespace {

// Where the carried values start among the operands, the arguments and the yields of a region's owner.
struct Layout {
  size_t operands, arguments, yields;
};

Layout layout(const Inst& inst) {
  return inst.op == Op::For ? Layout{2, 1, 0} : Layout{0, 0, inst.op == Op::While};
}

class Liveness {
 public:
  explicit Liveness(const Kernel& kernel) : kernel_(kernel), live_values_(kernel.values.size()) {
    std::vector<bool> is_loaded(kernel.buffers.size());
    walk(kernel.body, [&](const Inst& inst) {
      nodes_[&inst];
      for (const Block& region : inst.regions) {
        for (const auto& child : region.insts) nodes_[child.get()].parent = &inst;
      }
      if (inst.op == Op::Load || inst.op == Op::CompareSwap) is_loaded[inst.index] = true;
    });
    walk(kernel.body, [&](const Inst& inst) {
      const bool is_unseen = is_access(inst.op) && !is_loaded[inst.index] &&
                             kernel.buffers[inst.index].space == Space::Private &&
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
      for (size_t i = is_control(inst->op) ? inst->results.size() : 0; i-- > 0;) {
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
      const size_t operands = is_loop(inst->op) ? layout(*inst).operands : inst->operands.size();
      for (size_t i = 0; i < operands; ++i) need(inst->operands[i]);
      if (inst->op == Op::While || inst->op == Op::Modify) need(inst->regions[0].yields[0]);
    }
  }

  void follow(Value value) {
    const ValueInfo& info = kernel_.values[value.id];
    const Inst& inst = *info.definition;
    keep(&inst);
    if (!is_control(inst.op)) return;
    const Layout at = layout(inst);
    const std::span<const Value> list = info.is_argument
                                            ? std::span(inst.regions[0].arguments).subspan(at.arguments)
                                            : std::span(inst.results);
    const size_t i = std::find(list.begin(), list.end(), value) - list.begin();
    if (i == list.size()) return;
    need(inst.results[i]);
    if (is_loop(inst.op)) need(inst.operands[at.operands + i]);
    for (const Block& region : inst.regions) need(region.yields[at.yields + i]);
  }

  static void drop_result(Inst& inst, size_t i) {
    const auto erase = [](Values& values, size_t at) {
      values.erase(values.begin() + static_cast<long>(at));
    };
    const Layout at = layout(inst);
    erase(inst.results, i);
    for (Block& region : inst.regions) erase(region.yields, at.yields + i);
    if (!is_loop(inst.op)) return;
    erase(inst.operands, at.operands + i);
    erase(inst.regions[0].arguments, at.arguments + i);
  }

  const Kernel& kernel_;
  std::unordered_map<const Inst*, Node> nodes_;
  std::vector<bool> live_values_;
  Values pending_;
};

}  // namespace

bool has_effect(const Kernel& kernel, const Inst& inst) {
  if (inst.op == Op::Load) {
    const unsigned every_dimension = (1U << kernel.buffers[inst.index].extents.size()) - 1;
    return !inst.access.flat && inst.access.mode == Boundary::Checked &&
           inst.access.inside != every_dimension;
  }
  // A While counts because it may never end.
  return !is_pure(inst.op) && inst.op != Op::If && inst.op != Op::For && inst.op != Op::Lanes;
}

void remove_dead_code(Kernel& kernel) { Liveness(kernel).sweep(kernel.body); }

}  // namespace qc::ir
