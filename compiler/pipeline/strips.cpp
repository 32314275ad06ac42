// Each strip runs the group's stages in order, each on some rows of its grid, and needs no other strip.
//
// The wanted results are shared out among the strips. From a strip's share, a walk backwards through the
// stages finds the rows that each must run and the bytes of each array that those need, so neighbouring
// strips repeat the rows of a stencil's halo. Ranges are in bytes because stages see one array with different
// ranks. Positions and sizes are those of the whole launch, so every stage keeps its code, its boundary mode
// and its random numbers.
//
// An array that the group writes gets a window, unless the strips do not overlap in it and it must be in
// memory anyway. A dead array is therefore never allocated. Windows that are not in use at the same time
// share their place.
#include "compiler/pipeline/strips.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/pipeline/knob.h"
#include "compiler/support/thresholds.h"

namespace qc::pipeline {
namespace {

using ir::Interval;

constexpr int64_t cache_line = 64;
// For one core.
constexpr double cycles_for_a_byte_in_memory = 1.0 / 3;
constexpr double cycles_for_a_byte_in_shared_cache = 1.0 / 12;
constexpr double cycles_for_a_byte_in_own_cache = 1.0 / 48;
constexpr int64_t strips_for_a_thread = 4;
// A sum is taken strip by strip, and must not depend on the number of threads.
constexpr int threads_for_a_sum = 16;

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

double cycles_to_compute(const Stage& stage, int64_t rows) {
  return stage.footprint->total_work() / static_cast<double>(stage.footprint->grid[0]) *
         static_cast<double>(rows) / static_cast<double>(knob("IPC", threshold::instructions_in_a_cycle()));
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
  StripPlanner(const Graph& graph, const Group& group, int threads)
      : graph_(graph), group_(group), roles_(graph.roles(group)), role_of_(graph.arrays().size()) {
    for (size_t i = 0; i < roles_.size(); ++i) role_of_[roles_[i].array] = i;
    for (const int stage : group) rows_ = std::min(rows_, rows_of(stage));
    choose_height(graph.stages()[group.back()].kernel->outputs.empty() ? threads : threads_for_a_sum);
  }

  double cost() const { return cost_; }

  Strips plan() const {
    std::vector<int64_t> all(count());
    std::iota(all.begin(), all.end(), 0);
    return lay_out(all).strips;
  }

 private:
  struct Layout {
    Strips strips;
    int64_t bytes_in_place = 0;  // The most that one strip touches.
  };

  int64_t rows_of(int stage) const { return graph_.stages()[stage].footprint->grid[0]; }
  int64_t count() const { return divide_up(rows_, height_); }
  int64_t row_bytes(int array, const Use& use) const { return graph_.arrays()[array].bytes / use.extents[0]; }

  // The tallest strips that fit the cache are best, unless their halos are most of them.
  void choose_height(int threads) {
    int64_t step = rows_ > threshold::longest_column() ? cache_line : 1;
    for (const int stage : group_) {
      const int64_t granule = graph_.stages()[stage].granule;
      step = std::lcm(step, granule / std::gcd(granule, rows_of(stage) / rows_));
    }
    int64_t best = rows_;
    for (int64_t steps = std::max<int64_t>(rows_ / step / (strips_for_a_thread * threads), 1); steps > 0;
         steps = steps * 3 / 4) {
      height_ = steps * step;
      const Layout layout = lay_out({{0, count() / 2, std::min(count() / 2 + 1, count() - 1), count() - 1}});
      // Too few strips leave threads idle.
      const double cost = cycles(layout) * std::max(1.0, threads / static_cast<double>(count()));
      if (cost < cost_) std::tie(cost_, best) = std::pair(cost, height_);
      if (working_set(layout) <= (int64_t)knob("OWN", threshold::own_cache_bytes()) ||
          count() > threshold::most_strips())
        break;
    }
    height_ = best;
  }

  static int64_t working_set(const Layout& layout) {
    return layout.strips.scratch_bytes + layout.bytes_in_place;
  }

  // From a sample of the first strip, two in the middle and the last.
  double cycles(const Layout& layout) const {
    const auto bytes = static_cast<double>(working_set(layout));
    const auto beyond = [&](int64_t room) {
      return std::clamp(bytes / static_cast<double>(room) - 1, 0.0, 1.0);
    };
    const double for_a_byte =
        cycles_for_a_byte_in_own_cache +
        beyond((int64_t)knob("OWN", threshold::own_cache_bytes())) * cycles_for_a_byte_in_shared_cache +
        beyond(threshold::shared_cache_bytes()) * cycles_for_a_byte_in_memory;
    const auto of = [&](const Strips::Strip& strip) {
      double total = 0;
      for (size_t i = 0; i < group_.size(); ++i) {
        const Stage& stage = graph_.stages()[group_[i]];
        const int64_t rows = length(strip.rows[i]);
        total += cycles_to_compute(stage, rows) + static_cast<double>(threshold::strip_call_cycles());
        stage.each_use([&](int array, const Use& use) {
          total += for_a_byte * static_cast<double>(graph_.arrays()[array].bytes) * (use.reads + use.writes) *
                   static_cast<double>(rows) / static_cast<double>(rows_of(group_[i]));
        });
      }
      for (const Strips::Part& part : strip.parts)
        total += 2 * for_a_byte * static_cast<double>(length(part.fetched) + length(part.delivered));
      return total;
    };
    const std::vector<Strips::Strip>& sample = layout.strips.strips;
    return graph_.traffic(roles_) * cycles_for_a_byte_in_memory + of(sample.front()) +
           (count() > 1 ? of(sample.back()) + static_cast<double>(count() - 2) * of(sample[1]) : 0);
  }

  // The first row of the stage's share in a strip.
  int64_t cut(int stage, int64_t strip) const {
    if (strip >= count()) return rows_of(stage);
    const auto row = static_cast<int64_t>(__int128{rows_of(stage)} * height_ * strip / rows_);
    return row - row % graph_.stages()[stage].granule;
  }

  // The first byte of a wanted array that a strip delivers.
  int64_t cut(const Role& role, int64_t strip) const {
    int64_t byte = strip == 0 ? 0 : graph_.arrays()[role.array].bytes;
    graph_.stages()[role.last_writer].each_use([&](int array, const Use& use) {
      if (array != role.array || !use.written_rows || strip == 0 || strip == count()) return;
      const int64_t row = cut(role.last_writer, strip);
      byte = std::clamp<int64_t>(use.written_rows->over({row, row}).low, 0, use.extents[0]) *
             row_bytes(array, use);
    });
    return byte;
  }

  // The rows of a stage that write some of the needed bytes.
  Interval rows_to_run(int number, int64_t strip, const std::vector<Interval>& needed) const {
    const Stage& stage = graph_.stages()[number];
    const Interval share{cut(number, strip), cut(number, strip + 1) - 1};
    if (!stage.kernel->outputs.empty()) return share;
    Interval rows = nowhere;
    stage.each_use([&](int array, const Use& use) {
      const Interval bytes = needed[role_of_[array]];
      if (!use.written_rows || length(bytes) == 0) return;
      const Interval first = use.written_rows->over({0, 0});
      const auto writer = [&](int64_t byte, int64_t offset, auto round) {
        const int64_t row = byte / row_bytes(array, use);
        return static_cast<int64_t>(round(static_cast<double>(row - offset) / use.written_rows->slope));
      };
      rows = joined(rows, clipped({writer(bytes.low, first.high, [](double x) { return std::ceil(x); }),
                                   writer(bytes.high, first.low, [](double x) { return std::floor(x); })},
                                  rows_of(number)));
    });
    if (length(rows) == 0 || rows.within(share)) return rows;
    return clipped({rows.low, rows.low + divide_up(length(rows), stage.granule) * stage.granule - 1},
                   rows_of(number));
  }

  // With a part for each role, whose `held` is what the stages touch.
  Strips::Strip walk_back(int64_t number) const {
    Strips::Strip strip{std::vector<Interval>(group_.size()), std::vector<Strips::Part>(roles_.size())};
    std::vector<Interval> needed(roles_.size(), nowhere);
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i].is_wanted)
        needed[i] = strip.parts[i].delivered = {cut(roles_[i], number), cut(roles_[i], number + 1) - 1};
    }
    for (size_t i = group_.size(); i-- > 0;) {
      const Interval rows = strip.rows[i] = rows_to_run(group_[i], number, needed);
      graph_.stages()[group_[i]].each_use([&](int array, const Use& use) {
        const size_t role = role_of_[array];
        const auto in_bytes = [&](const Interval& indices) {
          return Interval{indices.low * row_bytes(array, use),
                          (indices.high + 1) * row_bytes(array, use) - 1};
        };
        const Interval read = in_bytes(use.indices_read(0, rows));
        needed[role] = use.replaces ? nowhere : joined(needed[role], read);
        Interval& held = strip.parts[role].held;
        held = joined(held, read);
        if (use.written_rows && length(rows) > 0)
          held = joined(held, in_bytes(clipped(use.written_rows->over(rows), use.extents[0])));
      });
    }
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i].needs_start) strip.parts[i].fetched = needed[i];
    }
    return strip;
  }

  Layout lay_out(const std::vector<int64_t>& numbers) const {
    Layout layout;
    std::vector<Strips::Strip> walks;
    for (const int64_t number : numbers) {
      walks.push_back(walk_back(number));
      layout.strips.strips.push_back({walks.back().rows});
    }
    std::vector<int64_t> sizes;
    for (size_t i = 0; i < roles_.size(); ++i) {
      const Role& role = roles_[i];
      bool overlaps = false;
      int64_t end = -1;
      int64_t size = 0;
      for (size_t s = 0; s < walks.size(); ++s) {
        const Interval held = walks[s].parts[i].held;
        if (length(held) == 0 || (s > 0 && numbers[s] <= numbers[s - 1])) continue;
        overlaps = overlaps || held.low <= std::exchange(end, held.high);
        size = std::max(size, length(held));
      }
      if (!role.is_written() || (!overlaps && (role.is_wanted || role.needs_start))) {
        // Of a table that any row may read, a strip is likely to read no more than its share.
        layout.bytes_in_place += std::min(size, 4 * graph_.arrays()[role.array].bytes / count());
        continue;
      }
      for (size_t s = 0; s < walks.size(); ++s) {
        Strips::Part& part = layout.strips.strips[s].parts.emplace_back(walks[s].parts[i]);
        part.held = joined(part.held, joined(part.fetched, part.delivered));
        size = std::max(size, length(part.held));
      }
      add_window(layout.strips, sizes, role, (divide_up(size, cache_line) + 1) * cache_line);
    }
    return layout;
  }

  // Takes the first gap among the windows that are in use at the same time.
  void add_window(Strips& strips, std::vector<int64_t>& sizes, const Role& role, int64_t size) const {
    int64_t place = 0;
    for (size_t i = 0; i < sizes.size();) {
      const Strips::Window& other = strips.windows[i];
      const bool is_in_the_way = other.role.last_stage >= role.first_stage && other.place < place + size &&
                                 place < other.place + sizes[i];
      if (is_in_the_way) place = other.place + sizes[i];
      i = is_in_the_way ? 0 : i + 1;
    }
    const auto within = [&](int stage) {
      return static_cast<int>(std::ranges::find(group_, stage) - group_.begin());
    };
    strips.windows.push_back({role, within(role.first_stage), within(role.last_stage), place});
    sizes.push_back(size);
    strips.scratch_bytes = std::max(strips.scratch_bytes, place + size);
  }

  const Graph& graph_;
  const Group& group_;
  std::vector<Role> roles_;
  std::vector<size_t> role_of_;                         // By array.
  int64_t rows_ = std::numeric_limits<int64_t>::max();  // Of the stage that has fewest.
  int64_t height_ = 1;                                  // Of a strip, in such rows.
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

Price price_of_strips(const Graph& graph, const Group& group, int threads) {
  if (group.size() == 1) {
    const Stage& stage = graph.stages()[group.front()];
    return {cycles_to_compute(stage, stage.footprint->grid[0]) +
            graph.traffic(graph.roles(group)) *
                (cycles_for_a_byte_in_memory + cycles_for_a_byte_in_own_cache)};
  }
  for (const int stage : group) {
    if (const std::string_view obstacle = obstacle_in(graph.stages()[stage]); !obstacle.empty())
      return {.obstacle = obstacle};
  }
  if (reads_round_the_edge(graph, group)) return {.obstacle = "a row may read any row of the other's result"};
  return {StripPlanner(graph, group, threads).cost()};
}

std::optional<Strips> plan_strips(const Graph& graph, const Group& group, int threads) {
  Strips strips = StripPlanner(graph, group, threads).plan();
  const bool moves_a_loan = std::ranges::any_of(strips.windows, [&](const Strips::Window& window) {
    return window.moves() && graph.arrays()[window.role.array].is_lent;
  });
  return moves_a_loan ? std::nullopt : std::optional(std::move(strips));
}

}  // namespace qc::pipeline
