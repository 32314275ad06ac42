// A strip runs the group's stages in order, each on some rows of its grid; strip_walk.cpp finds which.
// Positions and sizes are those of the whole launch, so every stage keeps its code, its boundary mode and its
// random numbers. Each thread takes a run of strips, and needs nothing from another thread.
//
// An array that the group writes gets a window, unless the strips do not overlap in it and it must be in
// memory anyway. A dead array is therefore never allocated. Windows that are not in use at the same time
// share their place.
#include "compiler/pipeline/strips.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/pipeline/strip_walk.h"
#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"

namespace qc::pipeline {
namespace {

using ir::Interval;

constexpr int64_t cache_line = 64;
// For one core.
constexpr double cycles_for_a_byte_in_shared_cache = 1.0 / 12;
constexpr double cycles_for_a_byte_in_own_cache = 1.0 / 48;
constexpr int64_t runs_for_a_thread = 4;
constexpr int64_t rows_in_a_run = 128;
// A sum is taken strip by strip, and must not depend on the number of threads.
constexpr int threads_for_a_sum = 16;

double cycles_for_a_byte_in_memory() {
  return static_cast<double>(threshold::cycles_for_a_line_in_memory()) / cache_line;
}

// The share of `bytes` that does not fit.
double beyond(int64_t room, int64_t bytes) {
  return std::max(1 - static_cast<double>(room) / static_cast<double>(bytes + 1), 0.0);
}

double cycles_to_move(const Graph& graph, std::span<const Role> roles) {
  const double in_memory = beyond(threshold::last_cache_bytes(), graph.bytes());
  return graph.traffic(roles) *
         std::lerp(cycles_for_a_byte_in_shared_cache, cycles_for_a_byte_in_memory(), in_memory);
}

double cycles_to_compute(const Stage& stage, int64_t rows) {
  return stage.footprint->total_work() / static_cast<double>(stage.footprint->grid[0]) *
         static_cast<double>(rows) / static_cast<double>(threshold::instructions_in_a_cycle());
}

std::string_view obstacle_in(const Stage& stage) {
  std::string_view obstacle = stage.granule == 0 ? "one of them cannot run in parts" : "";
  stage.each_use([&](int, const Use& use) {
    if (use.writes && !use.written_rows) obstacle = "one of them does not write its result row by row";
  });
  return obstacle;
}

class StripPlanner {
 public:
  StripPlanner(const Graph& graph, const Group& group, int threads, int64_t fewest)
      : graph_(graph),
        group_(group),
        walker_(graph, group),
        threads_(graph.stages()[group.back()].kernel->outputs.empty() ? threads : threads_for_a_sum) {
    choose_height(std::max(fewest, runs_for_a_thread * threads_));
  }

  double cost() const { return cost_; }
  int64_t count() const { return walker_.count(height_); }

  Strips plan() const {
    std::vector<Interval> runs;
    for (int64_t first = 0; first < count(); first += run_length())
      runs.push_back({first, std::min(first + run_length(), count()) - 1});
    return lay_out(runs).strips;
  }

 private:
  struct Layout {
    Strips strips;
    std::vector<int64_t> sizes;  // Of the windows.
    int64_t bytes_in_place = 0;  // The most that one strip touches.

    int64_t working_set() const { return strips.scratch_bytes + bytes_in_place; }
  };

  // More runs even out threads that are not equally fast, but each must begin by making its halos.
  int64_t run_length() const {
    const int64_t fewest = runs_for_a_thread * threads_;
    return divide_up(count(), std::clamp(walker_.rows() / rows_in_a_run, fewest, 4 * fewest));
  }

  // From the tallest strips, of which there are `fewest`, down while that pays and they do not fit the cache.
  void choose_height(int64_t fewest) {
    int64_t step = walker_.rows() > threshold::longest_column() ? cache_line : 1;
    for (const int number : group_) {
      const Stage& stage = graph_.stages()[number];
      step =
          std::lcm(step, stage.granule / std::gcd(stage.granule, stage.footprint->grid[0] / walker_.rows()));
    }
    int64_t best = walker_.rows();
    for (int64_t steps = std::max<int64_t>(walker_.rows() / step / fewest, 1); steps > 0;
         steps = steps * 3 / 4) {
      height_ = steps * step;
      const Layout layout = lay_out(sample());
      const double cost = cycles(layout) * std::max(1.0, threads_ / static_cast<double>(count()));
      if (cost >= cost_) break;
      std::tie(cost_, best) = std::pair(cost, height_);
      if (layout.working_set() <= threshold::own_cache_bytes() || count() > threshold::most_strips()) break;
    }
    height_ = best;
  }

  // The first strip, two in the middle and the last.
  std::vector<Interval> sample() const {
    if (count() <= 4) return {{0, count() - 1}};
    return {{0, 0}, {count() / 2 - 1, count() / 2}, {count() - 1, count() - 1}};
  }

  double cycles(const Strips::Strip& strip, double for_a_byte) const {
    double total = 0;
    for (size_t i = 0; i < group_.size(); ++i) {
      const Stage& stage = graph_.stages()[group_[i]];
      const int64_t rows = length(strip.rows[i]);
      total += cycles_to_compute(stage, rows) + static_cast<double>(threshold::strip_call_cycles());
      stage.each_use([&](int array, const Use& use) {
        total += for_a_byte * static_cast<double>(graph_.arrays()[array].bytes) * (use.reads + use.writes) *
                 static_cast<double>(rows) / static_cast<double>(stage.footprint->grid[0]);
      });
    }
    for (const Strips::Part& part : strip.parts)
      total += 2 * for_a_byte *
               static_cast<double>(length(part.kept) + length(part.fetched) + length(part.delivered));
    return total;
  }

  // Of all the strips, from a sample.
  double cycles(const Layout& layout) const {
    const double for_a_byte =
        cycles_for_a_byte_in_own_cache +
        beyond(threshold::own_cache_bytes(), layout.working_set()) * cycles_for_a_byte_in_shared_cache +
        beyond(threshold::shared_cache_bytes(), layout.working_set()) * cycles_for_a_byte_in_memory();
    const std::vector<Strips::Strip>& strips = layout.strips.strips;
    double total = cycles_to_move(graph_, walker_.roles());
    // New memory must be read before it can be written, where an update in place has it at hand.
    for (const Strips::Window& window : layout.strips.windows) {
      if (window.moves()) total += cycles_to_move(graph_, {&window.role, 1}) / 2;
    }
    for (const Strips::Strip& strip : strips) total += cycles(strip, for_a_byte);
    const auto others = static_cast<double>(count() - std::ssize(strips));
    const double first_in_run = 1 / static_cast<double>(run_length());
    return others == 0 ? total
                       : total + others * std::lerp(cycles(strips[2], for_a_byte),
                                                    cycles(strips[1], for_a_byte), first_in_run);
  }

  Layout lay_out(const std::vector<Interval>& runs) const {
    Layout layout{{.run_length = run_length()}};
    std::vector<Strips::Strip> walks;
    for (const Interval& run : runs)
      std::ranges::move(walker_.walk(height_, run.low, run.high), std::back_inserter(walks));
    for (const Strips::Strip& walk : walks) layout.strips.strips.push_back({walk.rows});
    for (size_t i = 0; i < walker_.roles().size(); ++i) {
      const Role& role = walker_.roles()[i];
      bool overlaps = false;
      int64_t end = -1;
      int64_t size = 0;
      for (const Strips::Strip& walk : walks) {
        const Interval held = walk.parts[i].held;
        overlaps = overlaps || (length(held) > 0 && held.low <= std::exchange(end, held.high));
        size = std::max(size, length(held));
      }
      if (role.is_written() && (overlaps || !(role.is_wanted || role.needs_start))) {
        for (size_t s = 0; s < walks.size(); ++s) layout.strips.strips[s].parts.push_back(walks[s].parts[i]);
        add_window(layout, role);
      } else {
        // Of a table that any row may read, a strip is likely to read little more than its share.
        layout.bytes_in_place += std::min(size, 2 * graph_.arrays()[role.array].bytes / count());
        if (!role.is_written()) note_fresh_bytes(layout.strips.strips, walks, i);
      }
    }
    return layout;
  }

  void note_fresh_bytes(std::vector<Strips::Strip>& strips, const std::vector<Strips::Strip>& walks,
                        size_t role) const {
    for (size_t s = 1; s < walks.size(); ++s) {
      const Interval held = walks[s].parts[role].held;
      const Interval fresh{std::max(held.low, walks[s - 1].parts[role].held.high + 1), held.high};
      if (length(fresh) > 0) strips[s].fresh.push_back({walker_.roles()[role].array, fresh});
    }
  }

  // For the last part of each strip. It takes the first gap among the windows that are in use at the same
  // time, and one that slides always is.
  void add_window(Layout& layout, const Role& role) const {
    const auto within = [&](int stage) {
      return static_cast<int>(std::ranges::find(group_, stage) - group_.begin());
    };
    Strips::Window window{role, within(role.first_stage), within(role.last_stage)};
    int64_t size = 0;
    for (Strips::Strip& strip : layout.strips.strips) {
      Strips::Part& part = strip.parts.back();
      part.held = joined(part.held, joined(part.fetched, part.delivered));
      size = std::max(size, (divide_up(length(part.held), cache_line) + 1) * cache_line);
      window.slides = window.slides || length(part.kept) > 0;
    }
    for (size_t i = 0; i < layout.sizes.size();) {
      const Strips::Window& other = layout.strips.windows[i];
      const bool is_in_the_way = (window.slides || other.slides || other.last >= window.first) &&
                                 other.place < window.place + size &&
                                 window.place < other.place + layout.sizes[i];
      if (is_in_the_way) window.place = other.place + layout.sizes[i];
      i = is_in_the_way ? 0 : i + 1;
    }
    layout.strips.windows.push_back(window);
    layout.sizes.push_back(size);
    layout.strips.scratch_bytes = std::max(layout.strips.scratch_bytes, window.place + size);
  }

  const Graph& graph_;
  const Group& group_;
  StripWalker walker_;
  int threads_;
  int64_t height_ = 1;
  double cost_ = INFINITY;
};

// A stage that reads far away for its edges would have two strips make the whole of its input.
bool reads_round_the_edge(const Graph& graph, const Group& group) {
  const std::vector<Role> roles = graph.roles(group);
  bool found = false;
  for (const int stage : group) {
    graph.stages()[stage].each_use([&](int array, const Use& use) {
      const int64_t last = graph.stages()[stage].footprint->grid[0] - 1;
      found = found || (std::ranges::find(roles, array, &Role::array)->is_written() && use.extents[0] > 3 &&
                        (length(use.indices_read(0, {0, 0})) == use.extents[0] ||
                         length(use.indices_read(0, {last, last})) == use.extents[0]));
    });
  }
  return found;
}

}  // namespace

Price StripPricer::operator()(const Group& group) {
  if (group.size() == 1) {
    // A kernel by itself computes a little while it waits for memory. In a group, most stages do only one or
    // the other.
    const Stage& stage = graph_.stages()[group.front()];
    const double computing = cycles_to_compute(stage, stage.footprint->grid[0]);
    const double moving = cycles_to_move(graph_, graph_.roles(group));
    return {computing + moving - std::min(computing, moving) / 4};
  }
  for (const int stage : group) {
    if (const std::string_view obstacle = obstacle_in(graph_.stages()[stage]); !obstacle.empty())
      return {.obstacle = obstacle};
  }
  if (reads_round_the_edge(graph_, group))
    return {.obstacle = "a row may read any row of the other's result"};
  const StripPlanner planner(graph_, group, threads_, group.size() > 2 ? latest_count_ * 2 / 3 : 0);
  latest_count_ = planner.count();
  return {planner.cost()};
}

std::optional<Strips> plan_strips(const Graph& graph, const Group& group, int threads) {
  Strips strips = StripPlanner(graph, group, threads, 0).plan();
  const bool moves_a_loan = std::ranges::any_of(strips.windows, [&](const Strips::Window& window) {
    return window.moves() && graph.arrays()[window.role.array].is_lent;
  });
  return moves_a_loan ? std::nullopt : std::optional(std::move(strips));
}

}  // namespace qc::pipeline
