#include "compiler/schedule/gpu/schedule.h"

#include <algorithm>

#include "compiler/ir/rewriter.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/staging.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/channels.h"
#include "compiler/transform/unroll.h"

namespace qc::gpu {
namespace {

using ir::Kernel;
using ir::Op;

// With a prime number of groups, no group keeps getting the slow tiles of one border.
int64_t prime_up_to(int64_t limit) {
  for (int64_t divisor = 2; divisor * divisor <= limit; ++divisor) {
    if (limit % divisor == 0) return prime_up_to(limit - 1);
  }
  return limit;
}

// About how many instructions the device's compiler makes of it.
int64_t machine_size(const Kernel& kernel) {
  constexpr int64_t inlined_function = 30;
  int64_t size = 0;
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    const bool is_function = ir::is_transcendental(inst.op) || inst.op == Op::Sqrt ||
                             (inst.op == Op::Div && is_float(inst.result().type));
    size += is_function ? inlined_function : 1;
  });
  return size;
}

// The launch's own arrays and numbers come first, as the user wrote them.
void list_arguments(const Kernel& original, LaunchPlan& plan) {
  const Kernel& kernel = plan.kernel;
  std::vector<Argument> added = std::move(plan.arguments);
  const auto is_added = [&](int buffer) {
    return std::ranges::find(added, buffer, &Argument::index) != added.end();
  };
  plan.arguments = {};
  for (int i = 0; i < std::ssize(original.buffers); ++i) {
    const ir::Buffer& buffer = kernel.buffers[i];
    if (buffer.space == ir::Space::Global && (buffer.read || buffer.written) && !is_added(i)) {
      plan.arguments.push_back({Argument::Role::Array, i});
    }
  }
  const auto own = std::stable_partition(added.begin(), added.end(),
                                         [](const Argument& a) { return a.role == Argument::Role::Copy; });
  plan.arguments.insert(plan.arguments.end(), added.begin(), own);

  std::vector<bool> is_used(kernel.params.size());
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    if (inst.op == Op::Param) is_used[inst.param()] = true;
  });
  for (int i = 0; i < std::ssize(kernel.params); ++i) {
    if (is_used[i]) plan.arguments.push_back({Argument::Role::Param, i});
  }
  plan.arguments.insert(plan.arguments.end(), own, added.end());
}

}  // namespace

Scheduler::Scheduler(const Kernel& kernel, const Limits& limits, const Tuning& tuning)
    : limits_(limits),
      passes_(tuning),
      is_tiled_(ir::contains(
          kernel.body, [](const ir::Inst& inst) { return ir::is_access(inst.op) && inst.access.flat; })),
      plain_(is_tiled_ ? ir::clone(kernel) : transform::optimise_with_grid(passes_, kernel)) {
  if (limits.has_double && !limits.is_cpu)
    plain_ = passes_.run_optional("whole-results", std::move(plain_), keep_whole_results);
  if (ir::contains(plain_.body, Op::While))
    plain_ = passes_.run_optional("rotate-loops", std::move(plain_), rotate_loops);
  has_choice_ = !plain_.grid.empty() && !plain_.ordered && plain_.block.empty() &&
                !ir::contains(plain_.body, Op::Print);
  if (!has_choice_) return;
  can_stage_ = passes_.is_enabled("stage") && (!limits.is_cpu || passes_.scheduled("stage")) &&
               has_staged_loads(plain_);
  if (passes_.is_enabled("fold-channels") && !can_stage_) folded_ = transform::fold_channels(plain_);
  is_by_hand_ = is_scheduled_by_hand(passes_);
  work_ = transform::work(fast_kernel().body);
  if (passes_.is_enabled("teams") && ir::contains(plain_.body, Op::For) &&
      (!can_stage_ || passes_.scheduled("team")))
    teams_.emplace(fast_kernel(), limits);
  row_lengths_ = row_length_params(fast_kernel());
}

Situation Scheduler::situation(std::span<const Number> params, bool arrays_are_aligned) const {
  if (!has_choice_) return {.vectors = !plain_.block.empty() && arrays_are_aligned};
  const std::vector<ir::Size>& grid = fast_kernel().grid;
  int64_t positions = 1;
  for (const ir::Size& extent : grid) positions *= extent.evaluate(params);
  const double least_work = limits_.is_cpu ? threshold::scheduled_work_on_cpu() : threshold::scheduled_work();
  const bool is_small =
      positions < threshold::scheduled_positions() || static_cast<double>(positions) * work_ < least_work;
  if (const int team = teams_ && !is_by_hand_ ? teams_->width(params, positions) : 0)
    return {.size_class = 1, .team = team, .carries_much = teams_->carries_much()};
  if (is_small && !is_by_hand_) return {};
  const bool rows_are_aligned =
      std::ranges::all_of(row_lengths_, [&](int param) { return params[param].integer % 4 == 0; });
  return {.size_class = std::max(1, static_cast<int>(std::bit_width(static_cast<uint64_t>(positions))) / 2),
          .has_short_rows = !is_by_hand_ && grid.back().evaluate(params) < threshold::shortest_tiled_row(),
          .vectors = arrays_are_aligned ? 1 + rows_are_aligned : 0,
          .has_staged_loads = can_stage_};
}

Situation Scheduler::general_situation() const {
  constexpr int million_positions = 10;
  if (!has_choice_) return {};
  const ir::Size& row = fast_kernel().grid.back();
  return {.size_class = million_positions,
          .has_short_rows = row.is_constant() && row.factor < threshold::shortest_tiled_row(),
          .vectors = passes_.scheduled("vectors").value_or(0),
          .team = teams_ && !is_by_hand_ ? teams_->usual_width() : 0,
          .carries_much = teams_ && teams_->carries_much(),
          .has_staged_loads = can_stage_};
}

std::vector<Choice> Scheduler::choices(const Situation& situation) const {
  return choose(situation.size_class > 0 ? fast_kernel() : plain_, situation, limits_, passes_);
}

std::optional<Choice> Scheduler::quick_choice(const Situation& situation) const {
  if (is_by_hand_ || situation.team > 0 || rounds_by_order(plain_)) return std::nullopt;
  return choices({}).front();
}

Choice Scheduler::choice_for_reading() const {
  Situation situation = general_situation();
  situation.team = 0;
  situation.has_staged_loads = can_stage_ && is_by_hand_;
  Choice choice = choices(situation).front();
  if (is_by_hand_) return choice;
  choice.rows = choice.columns = 1;
  choice.unroll = choice.waves = 0;
  choice.readable = 1;
  return choice;
}

bool Scheduler::limit_groups(int threads) {
  if (threads < 1 || threads >= limits_.threads || !plain_.block.empty()) return false;
  limits_.threads = static_cast<int>(std::bit_floor<unsigned>(threads));
  return true;
}

Kernel Scheduler::lower(const Choice& choice, LaunchPlan& plan) const {
  const Kernel& source = choice.fast || is_by_hand_ ? fast_kernel() : plain_;
  if (&source != &plain_) plan.notes.emplace_back("channels folded into the row");
  if ((choice.fast || is_tiled_) && choice.stage == 0 && passes_.is_enabled("tables"))
    pass_tables_by_value(source, limits_, plan);
  const bool may_use_shared_memory =
      choice.stage == 0 && (choice.team == 0 || local_bytes(source, ir::Space::Private) == 0);
  const std::vector<Histogram> histograms =
      choice.fast && may_use_shared_memory && passes_.is_enabled("histograms")
          ? find_histograms(source, limits_, choice.halves)
          : std::vector<Histogram>{};
  // Where a group has work to do at its end, or memory of its own, a few groups run many tiles each.
  if (source.wide) plan.max_groups = threshold::gpu_groups();
  if ((!source.outputs.empty() && choice.waves > 0) || !histograms.empty() ||
      (choice.team == 0 && has_large_locals(source, limits_))) {
    plan.max_groups = prime_up_to(limits_.compute_units * (choice.waves > 0 ? choice.waves : Choice().waves));
  }

  Kernel kernel = passes_.run(
      "threads", source, [&](const Kernel& k) { return map_to_threads(k, choice, passes_, limits_, plan); });
  const auto step = [&](bool is_needed, std::string_view name, const transform::Passes::Pass& pass) {
    if (is_needed) kernel = passes_.run(name, kernel, pass);
  };
  const auto has = [&](Op op) { return ir::contains(kernel.body, op); };
  step(choice.team > 0, "team-steps",
       [&](const Kernel& k) { return lower_teams(k, choice.team, limits_, plan); });
  step(!histograms.empty(), "histograms",
       [&](const Kernel& k) { return privatise_histograms(k, histograms, limits_, plan); });
  step(!kernel.outputs.empty(), "reductions",
       [&](const Kernel& k) { return lower_reductions(k, choice, limits_, plan); });
  step(has(Op::Fault) || has(Op::Print) || plan.counters >= 0, "reports",
       [&](const Kernel& k) { return lower_reports(k, plan); });
  step(has(Op::Update) || has(Op::Modify), "atomics",
       [&](const Kernel& k) { return lower_atomics(k, limits_, plan); });
  // What the steps have added stays private unless there are few groups, each with a share of the memory.
  Limits granted = limits_;
  granted.shared_bytes += plan.request.bytes;
  step(plan.max_groups && has_large_locals(kernel, granted), "spill",
       [&](const Kernel& k) { return spill_large_locals(k, granted, plan); });
  plan.is_readable = choice.readable;
  step(plan.is_readable, "reading", turn_for_reading);
  return kernel;
}

LaunchPlan Scheduler::plan(Choice choice) const {
  if (!teams_ || !teams_->has_shared_loops() ||
      local_bytes(plain_, ir::Space::Private) > limits_.shared_bytes / 2)
    choice.team = 0;
  LaunchPlan plan;
  plan.kernel = lower(choice, plan);
  // Only now is it known how much the positions share.
  if (machine_size(plan.kernel) > threshold::gpu_code() && !is_by_hand_ && choice.shrink())
    return this->plan(choice);
  if (choice.stage > 0 && local_bytes(plan.kernel, ir::Space::Shared) > limits_.shared_bytes) {
    choice.stage /= 2;
    return this->plan(choice);
  }
  if (choice.halves && local_bytes(plan.kernel, ir::Space::Shared) >
                           std::max(limits_.shared_bytes, limits_.requested_shared_bytes)) {
    choice.halves = 0;
    return this->plan(choice);
  }
  list_arguments(plain_, plan);
  if (choice.vectors > 0 && passes_.is_enabled("vectors")) join_runs(choice, plan);
  if (choice.unroll > 0 || (is_tiled_ && !limits_.is_cpu)) {
    keep_loops_rolled(plan);
    mark_constant_divisions(plan);
  }
  return plan;
}

}  // namespace qc::gpu
