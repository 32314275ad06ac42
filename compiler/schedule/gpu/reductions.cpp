// Each thread combines its own contributions in registers. At its end a warp combines its threads' by
// shuffles, where the device has them; what is left goes through shared memory to one thread, which writes
// the group's result for the host to finish. The order is fixed, so a sum is the same from run to run.
//
// Float sums run in double, or with Kahan's compensation on a device without doubles. Most GPUs are
// slow at either, so a thread with several positions first adds up to 8 terms pairwise, which rounds 3 times.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/schedule.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/schedule/gpu/warps.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

constexpr int few_shares = 16;
constexpr size_t largest_bundle = 8;

// How a running result is kept: one value, or a sum and what rounding took from it.
struct Accumulator {
  Type type;
  Op combine;

  Accumulator(const ir::Output& output, const Limits& limits)
      : type(ir::register_type(output.type)), combine(output.combine) {
    if (is_float(type) && limits.has_double && (combine == Op::Add || combine == Op::Mul)) type = Type::F64;
  }
  bool operator==(const Accumulator&) const = default;

  bool is_compensated() const { return type == Type::F32 && combine == Op::Add; }
  Values start() const { return Values(is_compensated() ? 2 : 1, ir::constant(ir::identity(combine, type))); }
  Value result(ir::Builder& b, const Values& state) const {
    return is_compensated() ? b.add(state[0], state[1]) : state[0];
  }

  Values step(ir::Builder& b, const Values& state, Value value) const {
    value = b.convert(value, type);
    if (!is_compensated()) return {b.op(combine, state[0], value)};
    const Value term = b.name(b.add(value, state[1]), "term");
    return {b.add(state[0], term), b.op(Op::LostInSum, state[0], term)};
  }
};

class Reducer {
 public:
  Reducer(const ir::Kernel& kernel, const Choice& choice, const Limits& limits, LaunchPlan& plan)
      : kernel_(kernel),
        limits_(limits),
        plan_(plan),
        b(kernel),
        warp_(!choice.readable && limits.warp > 0 && plan.threads % limits.warp == 0 ? limits.warp : 1),
        bundles_terms_(choice.rows * choice.columns > 1) {}

  ir::Kernel lower() {
    for (int output = 0; output < std::ssize(kernel_.outputs); ++output) declare(output);
    find_bundles(kernel_.body);
    rewrite_threads(b, kernel_, [&](ir::Rewriter& r, const ir::Inst& inst) {
      if (inst.op != Op::Reduce) return r.copy(inst);
      contribute(inst, r[inst.operands.front()]);
      return Values{};
    });
    for (Batch& batch : batches_) publish(batch);
    b.effect(Op::Barrier);
    const bool has_two_rounds = !limits_.is_cpu && shares() > 2 * few_shares && shares() % few_shares == 0;
    if (has_two_rounds) {
      for (const Batch& batch : batches_) condense(batch);
      b.effect(Op::Barrier);
    }
    for (const Batch& batch : batches_) finish(batch, has_two_rounds ? few_shares : shares());
    plan_.notes.emplace_back(warp_ > 1 ? "outputs reduced by warp and group" : "outputs reduced by group");
    return b.finish();
  }

 private:
  // Outputs that are combined alike.
  struct Batch {
    Accumulator accumulator;
    std::vector<int> outputs;
    int shared = -1;
  };

  Accumulator accumulator(int output) const { return {kernel_.outputs[output], limits_}; }
  int shares() const { return plan_.threads / warp_; }

  void declare(int output) {
    const Accumulator kept = accumulator(output);
    std::vector<int>& state = states_.emplace_back();
    for (const Value start : kept.start()) {
      const std::string name = kernel_.outputs[output].name + (state.empty() ? "" : "_lost");
      state.push_back(b.add_buffer({name, start.type, {{1}}, ir::Space::Private}));
    }
    store(output, kept.start());
    auto batch = std::ranges::find(batches_, kept, &Batch::accumulator);
    if (batch == batches_.end()) batch = batches_.insert(batch, {kept});
    batch->outputs.push_back(output);
  }

  Values load(int output) {
    Values state;
    for (const int buffer : states_[output]) state.push_back(b.load(buffer, {ir::integer(0)}));
    return state;
  }

  void store(int output, const Values& state) {
    // The sum comes last, since what it lost is worked out from its old value.
    for (size_t i = state.size(); i-- > 0;) b.store(states_[output][i], {ir::integer(0)}, state[i]);
  }

  // A bundle is float terms of one sum that follow each other in a block.
  void find_bundles(const ir::Block& block) {
    std::map<int, const ir::Inst*> previous;
    for (const auto& inst : block.insts) {
      for (const ir::Block& region : inst->regions) find_bundles(region);
      if (inst->op != Op::Reduce || !bundles_terms_ || inst->operands.front().type != Type::F32 ||
          kernel_.outputs[inst->output()].combine != Op::Add)
        continue;
      if (const ir::Inst* earlier = std::exchange(previous[inst->output()], inst.get()))
        next_in_bundle_[earlier] = inst.get();
    }
  }

  void contribute(const ir::Inst& reduce, Value value) {
    Values terms = std::move(waiting_[&reduce]);
    terms.push_back(value);
    if (next_in_bundle_.contains(&reduce) && terms.size() < largest_bundle) {
      waiting_[next_in_bundle_[&reduce]] = std::move(terms);
      return;
    }
    for (size_t i = 0; i + 1 < terms.size(); i += 2) terms.push_back(b.add(terms[i], terms[i + 1]));
    store(reduce.output(), accumulator(reduce.output()).step(b, load(reduce.output()), terms.back()));
  }

  const std::string& name(const Batch& batch) const { return kernel_.outputs[batch.outputs.front()].name; }

  void publish(Batch& batch) {
    const Accumulator& kept = batch.accumulator;
    batch.shared = b.add_buffer(
        {name(batch) + "_shares", kept.type, {{std::ssize(batch.outputs)}, {shares()}}, ir::Space::Shared});
    const Value thread = thread_in_group(b, plan_.threads);
    for (int i = 0; i < std::ssize(batch.outputs); ++i) {
      Value share = kept.result(b, load(batch.outputs[i]));
      if (warp_ > 1) share = WarpPart(b, thread, warp_).scan(kept.combine, share).total;
      b.when(b.op(Op::Eq, b.op(Op::Rem, thread, ir::integer(warp_)), ir::integer(0)), [&] {
        b.store(batch.shared, {b.add(b.op(Op::Div, thread, ir::integer(warp_)), i * shares())}, share);
      });
    }
  }

  // Combines `count` shares that lie `step` apart.
  Value gather(const Batch& batch, Value first, int count, int step) {
    const Accumulator& kept = batch.accumulator;
    return kept.result(
        b, b.loop(ir::integer(0), ir::integer(count - 1), kept.start(), [&](Value i, const Values& state) {
          for (const Value part : state) b.name(part, part == state.front() ? "total" : "lost");
          return kept.step(b, state, b.load(batch.shared, {b.add(first, b.mul(i, step))}));
        }));
  }

  // Leaves the first `few_shares` of each output standing for all.
  void condense(const Batch& batch) {
    share_out(b, plan_.threads, ir::integer(std::ssize(batch.outputs) * few_shares), [&](Value i) {
      const Value output = b.op(Op::Div, i, ir::integer(few_shares));
      const Value first =
          batch.outputs.size() == 1
              ? i
              : b.name(b.add(b.mul(output, shares()), b.op(Op::Rem, i, ir::integer(few_shares))), "first");
      b.store(batch.shared, {first}, gather(batch, first, shares() / few_shares, few_shares));
    });
  }

  void finish(const Batch& batch, int shares_left) {
    const int64_t count = std::ssize(batch.outputs);
    const int partials = b.add_buffer(
        {name(batch) + "_partials", batch.accumulator.type, {{plan_.max_groups.value_or(1)}, {count}}});
    plan_.arguments.push_back({Argument::Role::Partials, partials, batch.outputs});
    share_out(b, plan_.threads, ir::integer(count), [&](Value output) {
      const Value i = count == 1 ? ir::integer(0) : output;
      b.store(partials, {b.add(b.mul(b.leaf(Op::GroupId, 0), count), i)},
              gather(batch, b.mul(i, shares()), shares_left, 1));
    });
  }

  const ir::Kernel& kernel_;
  const Limits& limits_;
  LaunchPlan& plan_;
  ir::Builder b;
  int warp_;
  std::vector<std::vector<int>> states_;  // For each output, the private variables that hold its state.
  std::vector<Batch> batches_;
  bool bundles_terms_;
  std::map<const ir::Inst*, const ir::Inst*> next_in_bundle_;
  std::map<const ir::Inst*, Values> waiting_;
};

}  // namespace

ir::Kernel lower_reductions(const ir::Kernel& kernel, const Choice& choice, const Limits& limits,
                            LaunchPlan& plan) {
  return Reducer(kernel, choice, limits, plan).lower();
}

ir::Kernel finishing_kernel(const LaunchPlan& plan, const Argument& partials) {
  const Type type = plan.kernel.buffers[partials.index].type;
  const ir::Size groups{1, 0};
  ir::Builder b({.name = "finish",
                 .params = {{"groups", Type::I32, {1, 1 << 30}}},
                 .buffers = {{"partials", type, {groups, {std::ssize(partials.outputs)}}}},
                 .grid = {groups}});
  for (int i = 0; i < std::ssize(partials.outputs); ++i) {
    b.kernel().outputs.push_back({"total", type, plan.kernel.outputs[partials.outputs[i]].combine});
    b.effect(Op::Reduce, i, {b.load(0, {b.leaf(Op::Position, 0), ir::integer(i)}, {})});
  }
  return b.finish();
}

}  // namespace qc::gpu
