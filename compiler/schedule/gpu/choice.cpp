#include "compiler/schedule/gpu/choice.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/schedule/gpu/steps.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/overflow_checks.h"
#include "compiler/transform/unroll.h"

namespace qc::gpu {
namespace {

struct Key {
  const char* name;
  int Choice::*member;
  int least, greatest;
};
constexpr std::array<Key, 15> keys{{{"fast", &Choice::fast, 0, 1},
                                    {"flat", &Choice::flat, 0, 1},
                                    {"width", &Choice::width, 1, 1024},
                                    {"height", &Choice::height, 1, 1024},
                                    {"columns", &Choice::columns, 1, 16},
                                    {"rows", &Choice::rows, 1, 32},
                                    {"unroll", &Choice::unroll, 0, 100'000},
                                    {"border", &Choice::border, 0, 1},
                                    {"vectors", &Choice::vectors, 0, 2},
                                    {"waves", &Choice::waves, 0, 1024},
                                    {"halves", &Choice::halves, 0, 2},
                                    {"stage", &Choice::stage, 0, 64},
                                    {"team", &Choice::team, 0, 1024},
                                    {"depth", &Choice::depth, 1, 16},
                                    {"readable", &Choice::readable, 0, 1}}};

constexpr int threads_to_fill_a_unit = 512;
// With fewer loads under way, the device waits for memory.
constexpr int rounds_at_once = 4;
// Short rows that follow each other tend to gather the same elements, which a large group finds in its cache.
constexpr int threads_of_small_teams = 512;

struct Tile {
  int width, height, columns, rows;
};

// From sweeps on an H200; docs/gpu.md gives the reasons.
std::vector<Tile> tiles_for(const ir::Kernel& kernel, const Situation& situation) {
  if (!transform::can_jam(kernel) || transform::is_divergent(kernel)) {
    return {{16, 8, 1, 1}, {32, 8, 1, 1}, {16, 8, 1, 2}, {64, 4, 1, 4}};
  }
  const bool is_heavy = transform::work(kernel.body) > threshold::heavy_work();
  const bool has_vectors = situation.vectors == 2;
  if (transform::has_row_reuse(kernel)) {
    if (is_heavy) return {{32, 4, 1, 8}, {32, 4, 1, 4}, {32, 4, 2, 8}, {32, 4, 4, 4}};
    if (has_vectors) return {{32, 4, 4, 8}, {64, 4, 4, 4}, {128, 1, 4, 8}, {32, 4, 1, 16}};
    return {{64, 4, 1, 8}, {32, 4, 1, 16}, {64, 4, 2, 8}, {32, 4, 4, 4}};
  }
  if (is_heavy) return {{32, 4, 1, 2}, {32, 4, 1, 1}, {32, 4, 1, 4}, {32, 4, 4, 2}};
  if (has_vectors) return {{64, 4, 4, 4}, {128, 1, 4, 4}, {64, 4, 1, 8}, {16, 16, 1, 4}};
  return {{64, 4, 1, 8}, {32, 4, 2, 4}, {32, 4, 4, 2}, {16, 16, 1, 4}};
}

constexpr std::array<Tile, 3> staged_tiles{{{16, 16, 4, 4}, {16, 8, 4, 8}, {16, 16, 8, 8}}};

// Gives a thread fewer positions until the code is small enough and there are threads for the whole device.
void fit(Choice& choice, const ir::Kernel& kernel, double positions, const Limits& limits) {
  const auto most =
      std::min(threshold::gpu_tile_code() / std::max<int64_t>(1, transform::code_size(kernel.body)),
               static_cast<int64_t>(positions / limits.compute_units / threads_to_fill_a_unit));
  while (choice.rows * choice.columns > std::max<int64_t>(1, most)) choice.shrink();
}

std::vector<Choice> fast_choices(const ir::Kernel& kernel, const Situation& situation, const Limits& limits) {
  const double positions = std::pow(4.0, situation.size_class);
  const int64_t work = transform::work(kernel.body);
  std::vector<Choice> choices;
  for (const Tile& tile : tiles_for(kernel, situation)) {
    Choice choice{.fast = 1,
                  .flat = situation.has_short_rows,
                  .width = tile.width,
                  .height = tile.height,
                  .columns = limits.is_cpu ? 1 : tile.columns,
                  .rows = limits.is_cpu ? std::min(tile.rows, 4) : tile.rows,
                  .unroll = limits.is_cpu ? 0 : static_cast<int>(threshold::gpu_tile_code()),
                  .border = !limits.is_cpu && work <= threshold::heavy_work(),
                  .vectors = situation.vectors,
                  .waves = limits.is_cpu                    ? 512
                           : work > threshold::heavy_work() ? 0
                                                            : 8};
    fit(choice, kernel, positions, limits);
    choices.push_back(choice);
  }
  if (situation.has_staged_loads) {
    choices.resize(1);
    for (const Tile& tile : staged_tiles) {
      Choice choice{.fast = 1,
                    .flat = 0,
                    .width = tile.width,
                    .height = tile.height,
                    .columns = tile.columns,
                    .rows = tile.rows,
                    .unroll = static_cast<int>(threshold::gpu_tile_code()),
                    .waves = 0,
                    .stage = static_cast<int>(threshold::staged_rounds())};
      const ir::Size& row = kernel.grid.back();
      while (row.is_constant() && choice.width * choice.columns >= 2 * row.factor && choice.width > 1) {
        if (choice.columns <= 4) choice.height *= 2;
        (choice.columns > 4 ? choice.columns : choice.width) /= 2;
      }
      fit(choice, kernel, positions, limits);
      choices.insert(choices.end() - 1, choice);
    }
  }
  // They take so much shared memory that one large group must keep a compute unit busy.
  const std::vector<Histogram> histograms = find_histograms(kernel, limits, 1);
  if (!histograms.empty() && histograms.back().half_counters > 2 * histograms.back().cached_bins) {
    Choice choice = choices.front();
    choice.height = limits.threads / choice.width;
    choice.waves = 1;
    for (choice.halves = 1; choice.halves <= 2; ++choice.halves) choices.push_back(choice);
  }
  if (limits.is_cpu || positions * static_cast<double>(work) < threshold::tuned_work()) choices.resize(1);
  return choices;
}

void follow_command_line(Choice& choice, const transform::Passes& passes) {
  for (const Key& key : keys) {
    const int value = passes.scheduled(key.name).value_or(choice.*key.member);
    if (value < key.least || value > key.greatest) {
      fail("--schedule: {} must be from {} to {} on this device", key.name, key.least, key.greatest);
    }
    choice.*key.member = value;
  }
}

void make_legal(Choice& choice, const ir::Kernel& kernel, const Situation& situation, const Limits& limits) {
  choice.team =
      choice.team > 1 ? static_cast<int>(std::bit_floor<unsigned>(std::min(choice.team, limits.threads))) : 0;
  choice.depth = static_cast<int>(std::bit_floor<unsigned>(choice.depth));
  if (!situation.has_staged_loads || choice.team > 0) choice.stage = 0;
  choice.flat = (choice.flat && choice.stage == 0) || kernel.grid.size() < 2;
  while (choice.width * choice.height > limits.threads)
    (choice.height > 1 ? choice.height : choice.width) /= 2;
  if (choice.flat) choice.width *= std::exchange(choice.height, 1);
  if (!transform::can_jam(kernel) || (choice.flat && kernel.grid.size() > 1))
    choice.rows = choice.columns = 1;
  choice.vectors = std::min(choice.vectors, situation.vectors);
}

}  // namespace

bool Choice::shrink() {
  if (team > 0) return std::exchange(depth, std::max(depth / 2, 1)) > 1;
  int& larger = rows > columns ? rows : columns;
  if (larger == 1) return std::exchange(unroll, std::min(unroll, 1)) > 1;
  larger /= 2;
  return true;
}

std::string Choice::text() const {
  std::string text;
  for (const Key& key : keys)
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", key.name, this->*key.member);
  return text;
}

bool rounds_by_order(const ir::Kernel& kernel) {
  const auto rounds = [](Type type, ir::Op combine) {
    return is_float(type) && (combine == ir::Op::Add || combine == ir::Op::Mul);
  };
  return std::ranges::any_of(kernel.outputs,
                             [&](const ir::Output& out) { return rounds(out.type, out.combine); });
}

bool is_scheduled_by_hand(const transform::Passes& passes) {
  return std::ranges::any_of(keys, [&](const Key& key) { return passes.scheduled(key.name).has_value(); });
}

std::vector<Choice> choose(const ir::Kernel& kernel, const Situation& situation, const Limits& limits,
                           const transform::Passes& passes) {
  std::vector<Choice> wanted{
      {.width = limits.is_cpu ? 64 : 128, .vectors = situation.vectors, .waves = limits.is_cpu ? 512 : 16}};
  if (situation.team > 0) {
    wanted = {{.fast = 1,
               .width = situation.team < warp_threads ? threads_of_small_teams : wanted.front().width,
               .waves = wanted.front().waves,
               .team = situation.team,
               .depth = situation.team < warp_threads || situation.carries_much ? rounds_at_once / 2
                                                                                : rounds_at_once}};
  } else if (situation.size_class > 0) {
    const ir::Kernel interior = transform::find_interior(kernel).kernel;
    const std::optional<ir::Kernel> usual = transform::without_overflow_checks(interior);
    wanted = fast_choices(usual ? *usual : interior, situation, limits);
    // The positions of a thread cannot share a border that branches.
    if (transform::is_divergent(kernel) && !transform::is_divergent(interior)) {
      for (Choice& choice : wanted) choice.border = 0;
    }
  }
  if (situation.size_class > 0 && is_scheduled_by_hand(passes)) {
    wanted.resize(1);
    follow_command_line(wanted.front(), passes);
    if (passes.scheduled("tune").value_or(0)) wanted.emplace_back();
  }
  if (rounds_by_order(kernel)) wanted.resize(1);

  std::vector<Choice> choices;
  for (Choice& choice : wanted) {
    make_legal(choice, kernel, situation, limits);
    if (std::ranges::find(choices, choice) == choices.end()) choices.push_back(choice);
  }
  return choices;
}

}  // namespace qc::gpu
