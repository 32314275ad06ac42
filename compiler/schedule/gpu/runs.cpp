// Joins a thread's accesses of adjacent elements into vector accesses, where the first is provably aligned.
// Loads move up to the first of their run and stores down to the last, never past an access that could be of
// the same element.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/steps.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using Slot = std::unique_ptr<ir::Inst>;

constexpr int longest_run = 4;

class Joiner {
 public:
  Joiner(LaunchPlan& plan, std::vector<int> aligned_params)
      : plan_(plan), kernel_(plan.kernel), aligned_params_(std::move(aligned_params)) {}

  void join() {
    visit(kernel_.body);
    plan_.aligned_params.assign(relied_on_.begin(), relied_on_.end());
    if (has_joined_) plan_.notes.emplace_back("vector loads and stores");
  }

 private:
  // Accesses of one kind, by their distance from an aligned base.
  using Neighbours = std::map<int64_t, Slot*>;
  using ByBase = std::map<int, Neighbours>;
  struct Pending {
    ByBase loads, stores;
  };

  bool is_aligned(Value value, int alignment) {
    if (value.is_constant()) return value.bits % alignment == 0;
    const ir::Inst* inst = kernel_.definition(value);
    if (!inst) return false;
    const auto aligned = [&](Value operand) { return is_aligned(operand, alignment); };
    switch (inst->op) {
      case Op::Add:
      case Op::Sub:
      case Op::Neg: return std::ranges::all_of(inst->operands, aligned);
      case Op::Mul: return aligned(inst->operands[1]) || aligned(inst->operands[0]);
      case Op::Convert: return is_integer(inst->operands[0].type) && aligned(inst->operands[0]);
      case Op::Param:
        if (std::ranges::find(aligned_params_, inst->param()) == aligned_params_.end()) return false;
        relied_on_.insert(inst->param());
        return true;
      default: return false;
    }
  }

  std::pair<Value, int64_t> base_and_distance(const ir::Inst& access) const {
    const Value offset = ir::AccessOp{kernel_, access}.offset();
    const ir::Inst* sum = kernel_.definition(offset, Op::Add);
    if (sum && sum->operands[1].is_constant()) return {sum->operands[0], sum->operands[1].bits};
    return {offset, 0};
  }

  bool is_array(int buffer) const {
    return std::ranges::any_of(plan_.arguments, [&](const Argument& argument) {
      return argument.role == Argument::Role::Array && argument.index == buffer;
    });
  }

  Value new_value(Type type, const ir::Inst* definition) {
    kernel_.values.push_back({definition, false, ir::Interval::of(type)});
    return {type, 1, static_cast<int>(kernel_.values.size()) - 1};
  }

  // `members` has null for an element that is not accessed.
  void replace(const std::vector<Slot*>& members, int64_t distance) {
    std::vector<Slot*> present;
    std::ranges::copy_if(members, std::back_inserter(present), [](Slot* slot) { return slot != nullptr; });
    const bool loads = (*present.front())->op == Op::Load;
    Slot* place = loads ? std::ranges::min(present) : std::ranges::max(present);
    const ir::Inst& model = **place;
    const Value base = base_and_distance(model).first;

    auto offset = std::make_unique<ir::Inst>(
        ir::Inst{.op = Op::Add, .operands = {base, ir::integer(distance, base.type)}});
    offset->results = {new_value(base.type, offset.get())};
    auto run = std::make_unique<ir::Inst>(ir::Inst{.op = loads ? Op::LoadRun : Op::StoreRun,
                                                   .operands = offset->results,
                                                   .index = model.buffer(),
                                                   .access = model.access,
                                                   .location = model.location});
    for (Slot* member : members) {
      if (!loads) {
        run->operands.push_back(ir::AccessOp{kernel_, **member}.value());
        continue;
      }
      run->results.push_back(member ? (*member)->result() : new_value(model.result().type, nullptr));
      kernel_.values[run->results.back().id].definition = run.get();
    }
    for (Slot* slot : present) slot->reset();
    offsets_[run.get()] = std::move(offset);
    *place = std::move(run);
    has_joined_ = true;
  }

  void join_all(int buffer, const ByBase& by_base) {
    const ir::Buffer& array = kernel_.buffers[buffer];
    for (const auto& [base, neighbours] : by_base) {
      const bool is_long = byte_size(array.type) < 8 &&
                           is_aligned(base_and_distance(**neighbours.begin()->second).first, longest_run);
      const int length = is_long ? longest_run : 2;
      // Allocations are padded, so a run may include elements that nobody needs, if nobody writes them
      // either.
      const int needed = array.written ? length : 2;
      std::map<int64_t, std::vector<Slot*>> runs;
      for (const auto& [distance, slot] : neighbours) {
        runs.try_emplace(distance & -length, length).first->second[distance & (length - 1)] = slot;
      }
      for (const auto& [start, members] : runs) {
        if (length - std::ranges::count(members, nullptr) >= needed) replace(members, start);
      }
    }
  }

  void flush(int buffer, Pending& pending) {
    join_all(buffer, pending.loads);
    join_all(buffer, pending.stores);
    pending = {};
  }

  void add(Slot& slot, Pending& pending) {
    const Op op = slot->op;
    const auto [base, distance] = base_and_distance(*slot);
    const auto has_other_base = [id = base.id](const ByBase& by_base) {
      return by_base.size() > by_base.count(id);
    };
    const bool was_stored = pending.stores.contains(base.id) && pending.stores[base.id].contains(distance);
    const bool is_plain = op == Op::Load || op == Op::Store;
    const bool joins = is_plain && !base.is_constant() && is_aligned(base, 2);
    if (!is_plain || was_stored || has_other_base(pending.stores) ||
        (op == Op::Store && (!joins || has_other_base(pending.loads)))) {
      flush(slot->buffer(), pending);
    }
    if (joins) (op == Op::Load ? pending.loads : pending.stores)[base.id].emplace(distance, &slot);
  }

  void visit(ir::Block& block) {
    std::map<int, Pending> pending;
    const auto flush_all = [&](bool only_written) {
      for (auto& [buffer, accesses] : pending) {
        if (!only_written || kernel_.buffers[buffer].written) flush(buffer, accesses);
      }
    };
    for (Slot& slot : block.insts) {
      for (ir::Block& region : slot->regions) visit(region);
      if (ir::is_access(slot->op)) {
        if (is_array(slot->buffer())) add(slot, pending[slot->buffer()]);
      } else if (!ir::is_pure(slot->op)) {
        flush_all(true);
      }
    }
    flush_all(false);

    for (Slot& slot : std::exchange(block.insts, {})) {
      if (auto offset = offsets_.extract(slot.get())) block.insts.push_back(std::move(offset.mapped()));
      if (slot) block.insts.push_back(std::move(slot));
    }
  }

  LaunchPlan& plan_;
  ir::Kernel& kernel_;
  std::vector<int> aligned_params_;
  std::set<int> relied_on_;
  std::map<const ir::Inst*, Slot> offsets_;  // To be put before each new run.
  bool has_joined_ = false;
};

}  // namespace

std::vector<int> row_length_params(const ir::Kernel& kernel) {
  std::vector<int> params;
  for (const ir::Buffer& buffer : kernel.buffers) {
    int64_t factor = 1;
    for (size_t d = buffer.extents.size(); d-- > 1 && (buffer.read || buffer.written);) {
      factor *= buffer.extents[d].factor;
      if (buffer.extents[d].is_constant()) continue;
      if (factor % longest_run != 0) params.push_back(buffer.extents[d].param);
      break;
    }
  }
  return params;
}

void join_runs(const Choice& choice, LaunchPlan& plan) {
  Joiner(plan, choice.vectors == 2 ? row_length_params(plan.kernel) : std::vector<int>{}).join();
}

}  // namespace qc::gpu
