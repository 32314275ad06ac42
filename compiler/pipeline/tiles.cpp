// The kernel has a phase for each stage, in which the block's threads share out the stage's region. A barrier
// comes before a phase that reads what an earlier one wrote. Each stage keeps its positions and the extents
// of its arrays, so a boundary mode applies as before; only then is an index moved into the window. As in any
// kernel, a region that lies in the stage's interior runs without boundary code, several rows to a thread.
#include "compiler/pipeline/tiles.h"

#include <algorithm>
#include <set>

#include "compiler/analysis/known.h"
#include "compiler/ir/wrap.h"
#include "compiler/pipeline/inlining.h"
#include "compiler/pipeline/joint.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::pipeline {
namespace {

using namespace ir;

Graph following_shapes(const Graph& graph) {
  std::vector<Stage> stages;
  for (int number = 0; number < std::ssize(graph.stages()); ++number) {
    const std::optional<Stage> shaped = inline_stages(graph, {number}, true);
    stages.push_back(shaped.value_or(graph.stages()[number]));
    stages.back().granule = shaped.has_value();
  }
  return {std::move(stages), graph.arrays()};
}

class TileBuilder {
 public:
  TileBuilder(const Graph& graph, const Group& group, const gpu::Limits& limits, const Tuning& tuning)
      : graph_(graph),
        group_(group),
        layout_(find_regions(graph, group, limits)),
        threads_(std::min<int64_t>(threshold::gpu_tile_threads(), limits.threads)),
        passes_(tuning),
        joint_(graph, group),
        b(joint_.empty_interface()) {}

  Tiled build() {
    declare();
    std::set<int> unsettled;  // Arrays that were written since the last barrier.
    for (size_t i = 0; i < group_.size(); ++i) {
      if (std::ranges::any_of(stage(i).arrays, [&](int array) { return unsettled.contains(array); })) {
        b.effect(Op::Barrier);
        unsettled.clear();
      }
      stage(i).each_use([&](int array, const Use& use) {
        if (use.writes) unsettled.insert(array);
      });
      emit_phase(i);
    }
    Extents tile;
    for (const Span& span : layout_.regions.back().spans) tile.push_back(span.step);
    return {joint_.finish(b.finish()), Shape(tile)};
  }

 private:
  struct Window {
    int shared;
    const Region* region;
    bool is_wanted;
  };

  const Stage& stage(size_t i) const { return graph_.stages()[group_[i]]; }
  size_t dimensions() const { return layout_.tiles.size(); }

  // The whole interface, which the kernels of the phases share.
  void declare() {
    b.kernel().grid = joint_.sizes(b, layout_.tiles);
    b.kernel().grid.push_back({threads_});
    b.kernel().block.assign(dimensions(), 1);
    b.kernel().block.push_back(threads_);
    for (size_t d = 0; d < dimensions(); ++d) {
      const Interval range = b.kernel().range(b.leaf(Op::Position, static_cast<int>(d)));
      tile_params_.push_back(joint_.fixed_param(b, {"tile", Type::I32, range}, Number::of_integer(0)));
    }
    buffers_.resize(group_.size());
    for (size_t i = 0; i < group_.size(); ++i) {
      const Kernel& kernel = *stage(i).kernel;
      joint_.sizes(b, stage(i).footprint->grid);
      walk(kernel.body, [&](const Inst& inst) {
        if (inst.op == Op::Param) joint_.param(b, group_[i], inst.param());
      });
      for (int k = 0; k < std::ssize(kernel.buffers); ++k) {
        const bool is_local = kernel.buffers[k].space != Space::Global;
        buffers_[i].push_back(stage(i).arrays[k] >= 0
                                  ? joint_.global(b, group_[i], k, stage(i).footprint->uses[k].extents)
                              : is_local ? joint_.local(b, kernel.buffers[k])
                                         : -1);
        const auto role = std::ranges::find(layout_.windows, stage(i).arrays[k], &Role::array);
        if (role != layout_.windows.end() && role->first_stage == group_[i])
          declare_window(i, k, role->is_wanted);
      }
    }
  }

  void declare_window(size_t i, int buffer, bool is_wanted) {
    const Buffer& array = stage(i).kernel->buffers[buffer];
    const Region& region = layout_.regions[i];
    Buffer shared{array.name, array.type, {}, Space::Shared};
    for (const int64_t extent : stage(i).footprint->uses[buffer].extents) {
      const size_t d = shared.extents.size();
      shared.extents.push_back({d < dimensions() ? region.spans[d].extent : extent});
    }
    windows_[buffers_[i][buffer]] = {joint_.local(b, std::move(shared)), &region, is_wanted};
  }

  // The ints of the launches that steer loads from windows. The regions depend on them anyway, and as
  // constants they let two filters of one array share their loads.
  std::vector<bool> offsets_into_windows(size_t i) const {
    const Kernel& kernel = *stage(i).kernel;
    Offsets offsets(kernel, stage(i).params);
    walk(kernel.body, [&](const Inst& inst) {
      if (inst.op != Op::Load || !windows_.contains(buffers_[i][inst.buffer()])) return;
      for (const Value index : kernel.indices(inst)) offsets.bounds.interval(index);
    });
    std::vector<bool> found = offsets.consulted;
    for (size_t param = 0; param < found.size(); ++param)
      found[param] =
          found[param] && stage(i).sources[param].launch >= 0 && stage(i).params[param].type == Type::I32;
    return found;
  }

  // What a position of the stage does, with the joint parameters and buffers.
  Kernel rebased(size_t i) {
    Interface interface = b.kernel();
    interface.grid = joint_.sizes(b, stage(i).footprint->grid);
    interface.block.clear();
    for (Buffer& buffer : interface.buffers) buffer.written = false;
    for (size_t k = 0; k < buffers_[i].size(); ++k) {
      if (buffers_[i][k] >= 0)
        interface.buffers[buffers_[i][k]].written |= stage(i).kernel->buffers[k].written;
    }
    const std::vector<bool> is_pinned = offsets_into_windows(i);
    return rewrite(*stage(i).kernel, interface, [&](Rewriter& r, const Inst& inst) {
      if (inst.op == Op::Param && is_pinned[inst.param()])
        return Values{constant(stage(i).params[inst.param()])};
      if (inst.op == Op::Param) return Values{joint_.param(r.b, group_[i], inst.param())};
      if (!is_access(inst.op)) return r.copy(inst);
      return r.copy_access(inst, buffers_[i][inst.buffer()], r[r.source.indices(inst)], inst.access);
    });
  }

  Value from_tile(Builder& in, size_t d, int64_t step, int64_t offset) const {
    return in.add(in.mul(in.leaf(Op::Param, tile_params_[d]), step), offset);
  }

  Values in_window(Builder& in, const Window& window, Values indices) const {
    for (size_t d = 0; d < indices.size(); ++d) {
      indices[d] = in.convert(indices[d], Type::I32);
      if (d >= dimensions()) continue;
      const Span& span = window.region->spans[d];
      indices[d] = in.sub(indices[d], from_tile(in, d, span.step, span.offset));
    }
    return indices;
  }

  Values load_from(Rewriter& r, const Inst& load, const Window& window) const {
    Values indices = r[r.source.indices(load)];
    Value is_inside = boolean(true);
    for (size_t d = 0; d < indices.size(); ++d) {
      Value& index = indices[d];
      const Value extent = r.b.size(r.source.buffers[load.buffer()].extents[d], index.type);
      if (load.access.inside >> d & 1) continue;
      if (wraps(load.access.mode)) index = wrap(r.b, load.access.mode, index, extent);
      if (load.access.mode == Boundary::Safe)
        is_inside = r.b.both(
            is_inside, r.b.both(r.b.op(Op::Le, zero(index.type), index), r.b.op(Op::Lt, index, extent)));
    }
    return r.b.branch(
        is_inside, [&] { return r.copy_access(load, window.shared, in_window(r.b, window, indices), {}); },
        [&] { return Values{zero(load.result().type)}; });
  }

  // Of the tiles that compute a position, one writes to memory for it.
  Value is_own(Builder& in, const Region& region) const {
    Value own = boolean(true);
    for (size_t d = 0; d < dimensions(); ++d) {
      const Span& span = region.spans[d];
      if (!span.has_halo()) continue;
      const Value place = in.sub(in.leaf(Op::Position, static_cast<int>(d)), from_tile(in, d, span.step, 0));
      own = in.both(own, in.op(Op::Lt, in.convert(place, Type::U32), integer(span.step, Type::U32)));
    }
    return own;
  }

  Kernel through_windows(const Kernel& kernel, const Region& region) const {
    Interface interface = kernel;
    for (const auto& [array, window] : windows_)
      interface.buffers[window.shared].written = kernel.buffers[array].written;
    return gpu::lower_borders(rewrite(kernel, interface, [&](Rewriter& r, const Inst& inst) {
      if (!is_access(inst.op) || kernel.buffers[inst.buffer()].space != Space::Global) return r.copy(inst);
      const auto found = windows_.find(inst.buffer());
      const Window* window = found == windows_.end() ? nullptr : &found->second;
      if (inst.op == Op::Load) return window ? load_from(r, inst, *window) : r.copy(inst);
      if (window) r.copy_access(inst, window->shared, in_window(r.b, *window, r[kernel.indices(inst)]), {});
      if (!window || window->is_wanted) r.b.when(is_own(r.b, region), [&] { r.copy(inst); });
      return Values{};
    }));
  }

  Kernel with_rows(const Kernel& body, int rows) const {
    Builder jam(body);
    std::vector<Values> positions(rows);
    for (int row = 0; row < rows; ++row) {
      for (int d = 0; d < std::ssize(body.grid); ++d)
        positions[row].push_back(
            jam.add(jam.leaf(Op::Position, d), d + 2 == std::ssize(layout_.tiles) ? row : 0));
    }
    transform::emit_positions(jam, body, positions);
    return passes_.run_optional("unroll-rows", jam.finish(), [](const Kernel& jammed) {
      return transform::unroll_loops(jammed, threshold::gpu_tile_code());
    });
  }

  void run_at(const Kernel& body, const Values& position) {
    rewrite_into(b, body, [&](Rewriter& r, const Inst& inst) {
      if (inst.op == Op::Position) return Values{position[inst.dimension()]};
      const auto tile =
          inst.op == Op::Param ? std::ranges::find(tile_params_, inst.param()) : tile_params_.end();
      if (tile == tile_params_.end()) return r.copy(inst);
      return Values{b.leaf(Op::Position, static_cast<int>(tile - tile_params_.begin()))};
    });
  }

  // Neighbouring threads take neighbouring elements, so that their accesses coalesce.
  void share_out(const Values& first, Extents counts, int rows,
                 const std::function<void(const Values&)>& run) {
    const int64_t last_top = rows > 1 ? counts[dimensions() - 2] - rows : 0;
    if (rows > 1) counts[dimensions() - 2] = (last_top + rows - 1) / rows + 1;
    const int64_t items = product(counts);
    const Value thread = b.leaf(Op::BlockPosition, static_cast<int>(dimensions()));
    b.loop(integer(0), integer((items - 1) / threads_), [&](Value round) {
      Value item = b.add(b.mul(round, threads_), thread);
      b.when(b.op(Op::Lt, item, integer(items)), [&] {
        Values position = first;
        for (size_t d = counts.size(); d-- > 0; item = b.op(Op::Div, item, integer(counts[d]))) {
          Value digit = d == 0 ? item : b.op(Op::Rem, item, integer(counts[d]));
          if (rows > 1 && d + 2 == dimensions()) digit = b.mul(digit, rows);
          if (rows > 1 && d + 2 == dimensions() && last_top % rows != 0)
            digit = b.op(Op::Min, digit, integer(last_top));
          position[d] = b.add(position[d], digit);
        }
        run(position);
      });
    });
  }

  struct Box {
    Values first, last;
  };

  // The positions of a stage in the tiles of a box.
  Box positions_in(Builder& in, size_t i, const Box& tiles) const {
    Box box;
    for (size_t d = 0; d < stage(i).footprint->grid.size(); ++d) {
      const Span span =
          d < dimensions() ? layout_.regions[i].spans[d] : Span{0, 0, stage(i).footprint->grid[d]};
      const auto start = [&](const Values& tile) {
        return d < dimensions() ? in.mul(tile[d], span.step) : integer(0);
      };
      box.first.push_back(in.add(start(tiles.first), span.offset));
      box.last.push_back(in.add(start(tiles.last), span.offset + span.extent - 1));
    }
    return box;
  }

  Value in_grid(Builder& in, const Kernel& kernel, const Box& box) const {
    Value inside = boolean(true);
    for (size_t d = 0; d < dimensions(); ++d) {
      inside = in.both(inside, in.both(in.op(Op::Le, integer(0), box.first[d]),
                                       in.op(Op::Lt, box.last[d], in.size(kernel.grid[d]))));
    }
    return inside;
  }

  Value in_interior(Builder& in, size_t i, const transform::Interior& interior, const Box& tiles) const {
    const Box box = positions_in(in, i, tiles);
    return in.both(in_grid(in, interior.kernel, box), interior.holds(in, box.first, box.last));
  }

  // Whether all tiles but the outermost are in the interior at every launch of this plan. That is usual, and
  // spares each thread a test that costs as much as a few positions.
  bool has_thin_border(size_t i, const transform::Interior& interior) const {
    if (std::ranges::min(layout_.tiles) < 3) return false;
    Builder trial(b.kernel());
    Box inner{Values(dimensions(), integer(1))};
    for (const int64_t count : layout_.tiles) inner.last.push_back(integer(count - 2));
    const Value holds = in_interior(trial, i, interior, inner);
    analysis::KnownValues known(trial.kernel(), joint_.values());
    const std::optional<Number> answer = known(holds);
    for (size_t param = 0; param < known.consulted.size(); ++param) {
      if (known.consulted[param] && !joint_.is_premise(param)) return false;
    }
    return answer && answer->is_true();
  }

  void emit_phase(size_t i) {
    const Region& region = layout_.regions[i];
    const Kernel kernel = transform::optimise(passes_, rebased(i));
    const transform::Interior interior = passes_.is_enabled("interior")
                                             ? transform::optimised_interior(passes_, kernel)
                                             : transform::all_interior(kernel);
    Values tile;
    Value is_inner = boolean(true);
    Extents counts = stage(i).footprint->grid;
    for (size_t d = 0; d < dimensions(); ++d) {
      tile.push_back(b.leaf(Op::Position, static_cast<int>(d)));
      is_inner = b.both(is_inner, b.both(b.op(Op::Lt, integer(0), tile[d]),
                                         b.op(Op::Lt, b.add(tile[d], 1), b.size(b.kernel().grid[d]))));
      counts[d] = region.spans[d].extent;
    }
    const Values first = positions_in(b, i, {tile, tile}).first;
    const auto plainly = [&] {
      const int rows = transform::can_jam(interior.kernel) ? region.rows : 1;
      const Kernel together = with_rows(through_windows(interior.kernel, region), rows);
      share_out(first, counts, rows, [&](const Values& position) { run_at(together, position); });
      return Values{};
    };
    const auto carefully = [&] {
      const Kernel body = through_windows(kernel, region);
      share_out(first, counts, 1, [&](const Values& position) {
        b.when(in_grid(b, kernel, {position, position}), [&] { run_at(body, position); });
      });
      return Values{};
    };
    b.branch(has_thin_border(i, interior) ? is_inner : in_interior(b, i, interior, {tile, tile}), plainly,
             carefully);
  }

  const Graph& graph_;
  const Group& group_;
  const Regions layout_;
  int64_t threads_;
  transform::Passes passes_;
  Joint joint_;
  Builder b;
  std::vector<int> tile_params_;           // Stand for the tile's coordinates in the kernels of the phases.
  std::vector<std::vector<int>> buffers_;  // For each stage, the joint number of each of its own.
  std::map<int, Window> windows_;          // By the joint buffer of the array.
};

}  // namespace

Tiler::Tiler(const Graph& graph, const gpu::Limits& limits, const Tuning& tuning)
    : graph_(following_shapes(graph)), limits_(limits), tuning_(tuning) {}

Price Tiler::price(const Group& group) const {
  return group.size() == 1 ? price_alone(graph_, group.front()) : find_regions(graph_, group, limits_).price;
}

Tiled Tiler::build(const Group& group) const { return TileBuilder(graph_, group, limits_, tuning_).build(); }

}  // namespace qc::pipeline
