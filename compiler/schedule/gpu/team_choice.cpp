#include "compiler/schedule/gpu/team_choice.h"

#include <algorithm>

#include "compiler/analysis/known.h"
#include "compiler/ir/affine.h"
#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"

namespace qc::gpu {
namespace {

using namespace ir;

constexpr int smallest_team = 4;
constexpr int group_threads = 256;
constexpr size_t few_variables = 2;
// Each round of a long loop waits for the one before. Until a compute unit has this many threads for each of
// its lanes, it has time to spare for a team's extra work.
constexpr double threads_to_hide_waits = 8;
constexpr double most_extra_work = 2;

}  // namespace

TeamChooser::TeamChooser(const Kernel& kernel, const Limits& limits)
    : kernel_(kernel),
      limits_(limits),
      costs_(teams::weigh(analysis::Outline(kernel), teams::Machine::gpu())) {}

// Those of a position in the middle of the grid. Where the data decide, the positions presumably share out
// the array that the loop walks along.
double TeamChooser::rounds(const Inst& loop, std::span<const Number> params, int64_t positions) const {
  analysis::KnownValues known(kernel_, params);
  for (const auto& inst : kernel_.body.insts) {
    if (inst->op == Op::Position)
      known.set(inst->result(), Number::of_integer((known.size(kernel_.grid[inst->dimension()]) - 1) / 2));
  }
  const std::optional<Number> first = known(ForOp(loop).first());
  const std::optional<Number> last = known(ForOp(loop).last());
  if (first && last) return static_cast<double>(last->integer - first->integer + 1);
  double rounds = warp_threads;
  walk(ForOp(loop).body(), [&](const Inst& inst) {
    if (!is_access(inst.op) || kernel_.indices(inst).empty()) return;
    const std::vector<Size>& extents = kernel_.buffers[inst.buffer()].extents;
    if (Affine::of(kernel_, kernel_.indices(inst).back()).coefficient(ForOp(loop).counter()) == 0) return;
    rounds = static_cast<double>(known.size(extents.back())) /
             static_cast<double>(extents.size() == 1 ? positions : 1);
  });
  return rounds;
}

int TeamChooser::width(std::span<const Number> params, int64_t positions) const {
  if (limits_.is_cpu) return 0;
  double longest = 0;
  for (const teams::SharedLoop& shared : costs_.loops)
    longest = std::max(longest, rounds(*shared.loop, params, positions));
  const int64_t enough = limits_.compute_units * threshold::positions_to_fill_a_unit();
  if (longest * static_cast<double>(positions) < static_cast<double>(threshold::scheduled_positions()) ||
      longest < smallest_team)
    return 0;
  int width = std::clamp(static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(longest, 1e6)))) / 4,
                         smallest_team, warp_threads);
  const bool is_long = longest >= static_cast<double>(threshold::rounds_for_a_group());
  if (is_long && positions < enough) width = group_threads;
  // Without shuffles a team is a group, and a smaller group than a warp wastes the rest of it.
  if (limits_.warp == 0) width = std::max(width, warp_threads);
  const double idleness =
      threads_to_hide_waits * static_cast<double>(enough) / static_cast<double>(positions);
  const bool hides_waits =
      is_long && costs_.as_team < std::min(idleness, most_extra_work) * costs_.side_by_side;
  return is_cheaper(width) || (positions < enough && longest >= 4 * width) || hides_waits ? width : 0;
}

int TeamChooser::usual_width() const {
  return has_shared_loops() && !limits_.is_cpu && is_cheaper(warp_threads) ? warp_threads : 0;
}

bool TeamChooser::carries_much() const {
  return std::ranges::any_of(
      costs_.loops, [](const teams::SharedLoop& shared) { return shared.variables.size() > few_variables; });
}

bool TeamChooser::is_cheaper(int width) const {
  const double cost = costs_.as_team * std::min(width, warp_threads) / warp_threads;
  return costs_.walks && cost * 100 < costs_.side_by_side * static_cast<double>(threshold::team_cost());
}

}  // namespace qc::gpu
