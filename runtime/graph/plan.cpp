// Stages are first inlined, and what is left is grouped into strips on a cpu or tiles on a GPU. Strips run
// the code that each stage has anyway, so they are used from the first run. Inlining and tiles need new code,
// which waits until the graph has come often enough to repay it. The results are the same either way.
#include "runtime/graph/plan.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/pipeline/inlining.h"
#include "compiler/pipeline/rows.h"
#include "compiler/pipeline/tiles.h"
#include "compiler/support/thresholds.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/devices/gpu/gpu_device.h"

namespace qc::graph {

using pipeline::Group;
using pipeline::Stage;

class Planner::Draft {
 public:
  Draft(Planner& planner, const pipeline::Graph& graph, Device& device, int64_t runs)
      : planner_(planner),
        graph_(graph.without_idle_fills()),
        device_(device),
        runs_(static_cast<double>(runs)) {}

  Plan finish() {
    if (const auto* gpu = dynamic_cast<gpu::GpuDevice*>(&device_)) {
      plan_for_gpu(gpu->info().limits);
    } else {
      inline_groups(static_cast<double>(threshold::bytes_to_repay_cpu_code()));
      cut_into_strips();
    }
    return std::move(plan_);
  }

 private:
  bool is_enabled(std::string_view pass) const { return planner_.tuning_.is_enabled(pass); }

  // Whether the runs so far would have saved `cost` bytes of traffic, had the group been one kernel.
  bool repays(const Group& group, double cost) {
    double saving = -graph_.traffic(graph_.roles(group));
    for (const int stage : group) saving += graph_.traffic(graph_.roles({stage}));
    if (saving * runs_ >= cost) return true;
    if (saving > 0) plan_.runs_to_improve = std::min(plan_.runs_to_improve, cost / saving);
    return false;
  }

  void inline_groups(double cost) {
    if (!is_enabled("inline")) return;
    const auto price = [&](const Group& group) { return price_of_inlining(graph_, group); };
    std::vector<Stage> stages;
    for (const Group& group : find_groups(graph_, price, true).groups) {
      std::optional<Stage> joint;
      if (group.size() > 1 && repays(group, cost)) joint = inline_stages(graph_, group);
      if (joint && device_.kind() == Device::Kind::Cpu)
        joint->granule = granule_of(*planner_.code_for(device_, *joint->kernel));
      if (joint) stages.push_back(std::move(*joint));
      for (const int stage : joint ? Group{} : group) stages.push_back(graph_.stages()[stage]);
    }
    graph_ = {std::move(stages), graph_.arrays()};
  }

  void join_rows() {
    const auto price = [&](const Group& group) { return price_of_rows(graph_, group); };
    std::vector<Stage> stages;
    for (const Group& group : find_groups(graph_, price).groups) {
      const bool joins = group.size() > 1 && reduces_rows(graph_, group);
      if (joins) joined_by_rows_.insert(stages.emplace_back(join_by_rows(graph_, group)).launches.front());
      for (const int stage : joins ? Group{} : group) stages.push_back(graph_.stages()[stage]);
    }
    graph_ = {std::move(stages), graph_.arrays()};
  }

  std::vector<Group> groups_by(const pipeline::Graph& graph, const pipeline::Pricing& price) {
    pipeline::Grouping grouping = find_groups(graph, price);
    for (const auto& [producer, consumer, reason] : grouping.seams)
      plan_.seams.push_back(
          {graph.stages()[producer].launches.back(), graph.stages()[consumer].launches.back(), reason});
    return std::move(grouping.groups);
  }

  void keep_apart(std::string_view reason) {
    for (const Group& group : groups_by(graph_, [](const Group&) { return pipeline::Price{}; }))
      add_each(group);
    for (pipeline::Seam& seam : plan_.seams) seam.reason = reason;
  }

  void cut_into_strips() {
    if (!is_enabled("strips")) return keep_apart("strips are disabled");
    const int threads = cpu::workers_of(device_).count();
    // Many cores hold much in their own caches. But a sum must not depend on how many there are.
    const auto has_sums = [](const pipeline::Stage& stage) { return !stage.kernel->outputs.empty(); };
    const int64_t caches = std::ranges::any_of(graph_.stages(), has_sums) ? 1 : threads;
    if (graph_.bytes() <= std::max(threshold::last_cache_bytes() / 2, caches * threshold::held_by_a_core()))
      return keep_apart("their arrays stay in the cache anyway");
    for (const Group& group : groups_by(graph_, pipeline::StripPricer(graph_, threads))) {
      std::optional<pipeline::Strips> strips =
          group.size() > 1 ? plan_strips(graph_, group, threads) : std::nullopt;
      if (!strips) {
        add_each(group);
        continue;
      }
      Step& step = add_step(group, fmt::format("in {} strips", strips->strips.size()));
      for (const int stage : group) step.tasks.push_back(task_for(graph_.stages()[stage]));
      step.strips = std::move(strips);
    }
  }

  void plan_for_gpu(const gpu::Limits& limits) {
    Group all(graph_.stages().size());
    std::iota(all.begin(), all.end(), 0);
    if (!repays(all, static_cast<double>(threshold::bytes_to_repay_gpu_code())))
      return keep_apart("they have not yet run often enough to repay new code");
    inline_groups(0);
    const bool has_groups = !limits.is_cpu || threshold::tiles_on_cpu();
    if (has_groups && is_enabled("join-rows")) join_rows();
    if (!is_enabled("tiles") || !has_groups) return keep_apart("tiles are not used here");
    const pipeline::Tiler tiler(graph_, limits, planner_.tuning_);
    for (const Group& group : groups_by(graph_, [&](const Group& g) { return tiler.price(g); })) {
      if (group.size() == 1) {
        add_each(group);
        continue;
      }
      const pipeline::Tiled tiled = tiler.build(group);
      add_step(group, "in tiles of " + tiled.tile.text()).tasks.push_back(task_for(tiled.stage));
    }
  }

  Task task_for(const Stage& stage) {
    return {stage, stage.launches.size() > 1 ? planner_.code_for(device_, *stage.kernel) : nullptr};
  }

  void add_each(const Group& group) {
    for (const int stage : group) add_step({stage}, "").tasks.push_back(task_for(graph_.stages()[stage]));
  }

  Step& add_step(const Group& group, const std::string& manner) {
    Step& step = plan_.steps.emplace_back();
    for (const int stage : group) {
      const std::vector<int>& launches = graph_.stages()[stage].launches;
      step.launches.insert(step.launches.end(), launches.begin(), launches.end());
    }
    std::ranges::sort(step.launches);
    if (step.launches.size() == 1) return step;
    step.summary = fmt::format("{} launches", step.launches.size());
    if (joined_by_rows_.contains(step.launches.front()) && group.size() == 1)
      step.summary += ", joined by rows";
    else if (step.launches.size() > group.size())
      step.summary +=
          group.size() == 1 ? ", inlined into one" : fmt::format(", inlined into {}", group.size());
    if (!manner.empty()) step.summary += ", " + manner;
    return step;
  }

  Planner& planner_;
  pipeline::Graph graph_;
  Device& device_;
  double runs_;
  Plan plan_;
  std::set<int> joined_by_rows_;  // The first launch of each such stage.
};

Plan Planner::plan(const pipeline::Graph& graph, Device& device, int64_t runs) {
  return Draft(*this, graph, device, runs).finish();
}

std::shared_ptr<Executable> Planner::code_for(Device& device, const ir::Kernel& kernel) {
  const std::string text = device.name() + ir::print(kernel);
  if (const auto known = code_.find(text); known != code_.end()) return known->second;
  if (std::ssize(code_) >= threshold::kept_kernels()) {
    device.synchronize();
    code_.clear();
  }
  return code_[text] = device.compile(kernel);
}

int64_t granule_of(const Executable& executable) {
  const auto* by_rows = dynamic_cast<const cpu::RowExecutable*>(&executable);
  return by_rows ? by_rows->granule() : 0;
}

}  // namespace qc::graph
