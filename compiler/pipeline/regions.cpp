// The last stage is cut into tiles. Going backwards, each earlier stage gets the smallest region that holds
// what its readers read, for every tile: those at an edge too, where a boundary mode sends them elsewhere.
#include "compiler/pipeline/regions.h"

#include <algorithm>
#include <map>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"

namespace qc::pipeline {
namespace {

using ir::Interval;

constexpr size_t most_tiled_dimensions = 3;
constexpr int most_rows = 8;
// Loads from shared memory, and barriers.
constexpr double overhead_of_tiles = 1.3;

// A GPU computes while it waits for memory, but not perfectly.
double time_in_bytes(double traffic, double work) {
  const double computing = work / static_cast<double>(threshold::gpu_instructions_for_a_byte());
  return std::max(traffic, computing) + std::min(traffic, computing) / 4;
}

size_t tiled_dimensions(const Extents& grid) {
  return grid.size() - (grid.size() > 1 && grid.back() <= threshold::inlined_elements());
}

std::vector<Extents> tile_shapes(size_t dimensions) {
  const int64_t rows = threshold::gpu_tile_rows();
  const int64_t columns = 2 * rows;
  if (dimensions == 1) return {{rows * columns}, {rows * columns / 4}};
  if (dimensions == 2) return {{rows, columns}, {rows / 2, columns}, {rows / 2, columns / 2}};
  return {{rows / 4, rows / 2, columns / 2}, {rows / 4, rows / 4, columns / 2}};
}

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, const Group& group, const gpu::Limits& limits)
      : graph_(graph), group_(group), limits_(limits), roles_(graph.roles(group)) {}

  Regions find() {
    Regions best{.price = {.obstacle = obstacle()}};
    if (!best.price.obstacle.empty()) return best;
    for (const Extents& tile : tile_shapes(dimensions())) {
      Regions regions = lay_out(tile);
      if (regions.price.cost <= best.price.cost) best = std::move(regions);
    }
    return best;
  }

 private:
  const Stage& stage(size_t i) const { return graph_.stages()[group_[i]]; }
  const Extents& grid(size_t i) const { return stage(i).footprint->grid; }
  size_t last() const { return group_.size() - 1; }
  size_t dimensions() const { return tiled_dimensions(grid(last())); }
  const Role& role_of(int array) const { return *std::ranges::find(roles_, array, &Role::array); }
  static bool is_window(const Role& role) { return role.is_written() && role.users > 1; }

  std::string_view obstacle() const {
    std::string_view found;
    std::map<int, Extents> seen;
    size_t arguments = roles_.size();
    for (size_t i = 0; i < group_.size(); ++i) {
      if (stage(i).granule == 0 || tiled_dimensions(grid(i)) != dimensions() ||
          dimensions() > most_tiled_dimensions || std::ranges::max(grid(i)) > int64_t{1} << 30)
        return "their grids do not match";
      arguments +=
          std::ranges::count_if(stage(i).sources, [](const Source& source) { return source.launch >= 0; });
      stage(i).each_use([&](int array, const Use& use) {
        const Role& role = role_of(array);
        if (use.reads && use.writes && i != last()) found = "one of them updates an array in place";
        if (!is_window(role)) return;
        if (role.last_writer != role.first_stage)
          found = "one of them overwrites an array that another uses";
        else if (use.writes && !use.replaces)
          found = "one of them does not store each element once";
        else if (seen.try_emplace(array, use.extents).first->second != use.extents)
          found = "they see an array with different shapes";
      });
    }
    return arguments > most_arguments ? "the kernel would be too long" : found;
  }

  // Visits what later stages read of the windows that stage `writer` fills.
  template <class Visit>
  void each_reader(size_t writer, const Visit& visit) const {
    for (size_t reader = writer + 1; reader < group_.size(); ++reader) {
      stage(reader).each_use([&](int array, const Use& use) {
        if (role_of(array).last_writer == group_[writer]) visit(reader, use);
      });
    }
  }

  bool has_own_work(size_t i) const {
    return i == last() || std::ranges::any_of(roles_, [&](const Role& role) {
             return role.last_writer == group_[i] && role.is_wanted;
           });
  }

  // False unless all readers of a stage move through it at one whole pace.
  bool find_steps(Regions& out, size_t i, size_t d) const {
    int64_t& step = out.regions[i].spans[d].step;
    bool agree = true;
    each_reader(i, [&](size_t reader, const Use& use) {
      for (const Use::Reach& reach : use.reaches[d]) {
        const double pace = reach.band.slope * static_cast<double>(out.regions[reader].spans[d].step);
        if (step == 0 && pace < static_cast<double>(limits_.shared_bytes)) step = static_cast<int64_t>(pace);
        agree = agree && pace == static_cast<double>(step);
      }
    });
    if (!agree || step <= 0) return false;
    if (has_own_work(i)) out.tiles[d] = std::max(out.tiles[d], divide_up(grid(i)[d], step));
    return true;
  }

  void find_span(Regions& out, size_t i, size_t d) const {
    Span& span = out.regions[i].spans[d];
    Interval range = has_own_work(i) ? Interval{0, span.step - 1} : nowhere;
    each_reader(i, [&](size_t reader, const Use& use) {
      const Span& from = out.regions[reader].spans[d];
      for (int64_t tile = 0; tile < out.tiles[d]; ++tile) {
        const int64_t first = tile * from.step + from.offset;
        const Interval read = use.indices_read(d, clipped({first, first + from.extent - 1}, grid(reader)[d]));
        range = joined(range, {read.low - tile * span.step, read.high - tile * span.step});
      }
    });
    span.offset = length(range) > 0 ? range.low : 0;
    span.extent = std::max<int64_t>(length(range), 1);
  }

  // More rows share more loads. Where they do not divide the region, the last few overlap those before.
  void choose_rows(Region& region, size_t i) const {
    if (dimensions() < 2) return;
    const Span& span = region.spans.end()[-2];
    const auto cost = [&](int rows) {
      return static_cast<double>(divide_up(span.extent, rows) * (rows + 2));
    };
    for (int rows = 2; rows <= std::min<int64_t>(most_rows, span.extent); ++rows) {
      const bool fits =
          rows * stage(i).footprint->work <= static_cast<double>(threshold::gpu_tile_code()) / 2;
      if (fits && (i != last() || span.extent % rows == 0) && cost(rows) < cost(region.rows))
        region.rows = rows;
    }
  }

  Regions lay_out(const Extents& tile) const {
    Regions out{Extents(dimensions(), 1),
                std::vector(group_.size(), Region{std::vector<Span>(dimensions())})};
    for (size_t d = 0; d < dimensions(); ++d) {
      out.regions.back().spans[d].step = tile[d];
      for (size_t i = group_.size(); i-- > 0;) {
        if (!find_steps(out, i, d))
          return {.price = {.obstacle = "one does not read the other's result near its position"}};
      }
    }
    double work = 0;
    double shared_bytes = 0;
    double traffic = graph_.traffic(roles_);
    for (size_t i = group_.size(); i-- > 0;) {
      for (size_t d = 0; d < dimensions(); ++d) find_span(out, i, d);
      choose_rows(out.regions[i], i);
      double share = 1;  // Of the stage's grid, in one tile.
      for (size_t d = 0; d < dimensions(); ++d)
        share *= static_cast<double>(out.regions[i].spans[d].extent) / static_cast<double>(grid(i)[d]);
      const double repeats = share * static_cast<double>(product(out.tiles));
      work += stage(i).footprint->total_work() * repeats;
      for (const Role& role : roles_) {
        const auto bytes = static_cast<double>(graph_.arrays()[role.array].bytes);
        // A halo mostly comes from the cache.
        if (role.first_stage == group_[i] && role.needs_start)
          traffic += bytes * std::max(repeats - 1, 0.0) / threshold::gpu_halo_discount();
        if (role.first_stage != group_[i] || !is_window(role)) continue;
        shared_bytes += bytes * share + sizeof(double);
        out.windows.push_back(role);
      }
    }
    // Reductions need some too.
    if (shared_bytes > 0.9 * static_cast<double>(limits_.shared_bytes))
      return {.price = {.obstacle = "what a tile reads would not fit in shared memory"}};
    out.price.cost = time_in_bytes(traffic, work * overhead_of_tiles);
    return out;
  }

  const Graph& graph_;
  const Group& group_;
  const gpu::Limits& limits_;
  std::vector<Role> roles_;
};

}  // namespace

Regions find_regions(const Graph& graph, const Group& group, const gpu::Limits& limits) {
  return RegionFinder(graph, group, limits).find();
}

Price price_alone(const Graph& graph, int stage) {
  return {time_in_bytes(graph.traffic(graph.roles({stage})), graph.stages()[stage].footprint->total_work())};
}

}  // namespace qc::pipeline
