// A group grows backwards from the last stage that is left. Each earlier stage that feeds it joins if that
// lowers the price. One that stays out will run before the group, so a stage before that one can join only if
// the two may change places. This is greedy, as in PolyMage and Halide's first autoscheduler. It works well
// backwards, because every producer that joins saves its traffic at once.
#include "compiler/pipeline/grouping.h"

#include <algorithm>
#include <numeric>

#include "compiler/support/thresholds.h"

namespace qc::pipeline {
namespace {

bool share_an_input(const Graph& graph, int a, int b) {
  const Stage& stage = graph.stages()[a];
  return std::ranges::any_of(stage.arrays, [&](int array) {
    return array >= 0 && graph.arrays()[array].bytes >= product(stage.footprint->grid) &&
           std::ranges::count(graph.stages()[b].arrays, array) > 0;
  });
}

}  // namespace

Grouping find_groups(const Graph& graph, const Pricing& price, bool joins_siblings) {
  Grouping grouping;
  Group left(graph.stages().size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<double> costs_alone;
  for (const int stage : left) costs_alone.push_back(price({stage}).cost);

  const std::vector<int> depths = graph.depths();

  while (!left.empty()) {
    Group group{left.back()};
    double cost = costs_alone[left.back()];
    Group passed;
    // Gives the reason if the stage stays out.
    const auto try_joining = [&](int stage) -> std::string_view {
      if (std::ssize(group) == threshold::group_stages()) return "the group is full";
      if (std::ranges::any_of(passed, [&](int other) { return graph.conflict(stage, other); }))
        return "a launch between them uses the same arrays";
      Group larger = group;
      larger.insert(larger.begin(), stage);
      const Price together = price(larger);
      if (!together.obstacle.empty()) return together.obstacle;
      if (together.cost >= cost + costs_alone[stage]) return "it would repeat more work than it saves";
      group = std::move(larger);
      cost = together.cost;
      return {};
    };
    for (auto stage = left.rbegin() + 1; stage != left.rend(); ++stage) {
      const auto fed = std::ranges::find_if(group, [&](int member) { return graph.feeds(*stage, member); });
      const int consumer = fed == group.end() ? -1 : *fed;
      const auto is_sibling = [&](int member) {
        return depths[*stage] == depths[member] && share_an_input(graph, *stage, member);
      };
      if (consumer >= 0 ||
          (joins_siblings && std::ranges::any_of(group, is_sibling) && !graph.is_unread(*stage))) {
        const std::string_view reason = try_joining(*stage);
        if (reason.empty()) continue;
        if (consumer >= 0) grouping.seams.push_back({*stage, consumer, reason});
      }
      passed.push_back(*stage);
    }
    left.assign(passed.rbegin(), passed.rend());
    grouping.groups.push_back(std::move(group));
  }
  std::ranges::reverse(grouping.groups);
  return grouping;
}

}  // namespace qc::pipeline
