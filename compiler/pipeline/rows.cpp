// The new kernel has a position for each row. It runs the stages one after the other, each as loops over the
// rest of its grid, which the schedule then shares among a team of threads. A row that nothing wants
// afterwards is a local array of the position, if it is short. Any other stays in memory, but is read again
// while it is still in the cache.
#include "compiler/pipeline/rows.h"

#include <algorithm>
#include <map>

#include "compiler/pipeline/joint.h"
#include "compiler/pipeline/reshape.h"
#include "compiler/schedule/teams/costs.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"

namespace qc::pipeline {
namespace {

using namespace ir;

constexpr size_t most_arrays = 32;

int64_t rows_of(const Stage& stage) { return stage.footprint->grid.front(); }

int64_t row_length(const Graph& graph, int array, int64_t rows) {
  return product(graph.arrays()[array].shape) / rows;
}

// Whether row r of each grid touches only the r-th of as many equal parts of the array.
bool keeps_to_rows(const Graph& graph, const Group& group, int array) {
  return std::ranges::all_of(group, [&](int number) {
    const Stage& stage = graph.stages()[number];
    const int64_t length = row_length(graph, array, rows_of(stage));
    Offsets offsets(*stage.kernel, stage.params);
    return length * rows_of(stage) == product(graph.arrays()[array].shape) &&
           length <= Interval::of(Type::I32).high && !contains(stage.kernel->body, [&](const Inst& inst) {
             if (!is_access(inst.op) || stage.arrays[inst.buffer()] != array) return false;
             const std::optional<Offset> offset = offsets.of(inst);
             if (!offset || offset->steps.front() != length) return true;
             Interval reach = offsets.spread(*offset);
             for (size_t d = 1; d < offsets.grid.size(); ++d)
               (offset->steps[d] < 0 ? reach.low : reach.high) += offset->steps[d] * (offsets.grid[d] - 1);
             return !reach.within(0, length - 1);
           });
  });
}

// A stage with a grid of rows must have loops to share, and any other a long row.
bool has_work_for_a_team(const Stage& stage) {
  const Extents grid = squeezed(stage.footprint->grid);
  if (grid.size() > 1)
    return grid.size() == 2 && grid.back() >= threshold::shared_rounds() &&
           !contains(stage.kernel->body, Op::While);
  return !contains(stage.kernel->body, Op::For) ||
         !teams::weigh(analysis::Outline(*stage.kernel), teams::Machine::gpu()).loops.empty();
}

class RowJoiner {
 public:
  RowJoiner(const Graph& graph, const Group& group)
      : graph_(graph),
        rows_(rows_of(graph.stages()[group.front()])),
        joint_(graph, group),
        b(joint_.empty_interface()) {
    b.kernel().grid = joint_.sizes(b, std::array{rows_});
    int64_t room = threshold::joined_row_bytes();
    for (const Role& role : graph.roles(group)) {
      if (!keeps_to_rows(graph, group, role.array)) continue;
      const int64_t bytes = graph.arrays()[role.array].bytes / rows_;
      const bool is_local = role.is_written() && !role.is_wanted && !role.needs_start && bytes <= room;
      room -= is_local ? bytes : 0;
      homes_[role.array].is_local = is_local;
    }
    for (const int stage : group) emit(stage, {b.leaf(Op::Position, 0)});
  }

  Stage finish() {
    Stage stage = joint_.finish(b.finish());
    stage.footprint = std::make_shared<Footprint>(find_footprint(*stage.kernel, stage.params));
    return stage;
  }

 private:
  // Of an array that the stages use row by row.
  struct Home {
    bool is_local = false;
    int buffer = -1;
  };

  void emit(int number, const Values& position) {
    const Stage& stage = graph_.stages()[number];
    if (position.size() < stage.footprint->grid.size()) {
      const Size extent =
          joint_.sizes(b, std::span(stage.footprint->grid).subspan(position.size(), 1)).front();
      return b.loop(integer(0), b.add(b.size(extent), -1), [&](Value coordinate) {
        Values longer = position;
        longer.push_back(coordinate);
        emit(number, longer);
      });
    }
    Offsets offsets(*stage.kernel, stage.params);
    rewrite_into(b, *stage.kernel, [&](Rewriter& r, const Inst& inst) {
      if (inst.op == Op::Param) return Values{joint_.param(b, number, inst.param())};
      if (inst.op == Op::Position) return Values{position[inst.dimension()]};
      if (!is_access(inst.op)) return r.copy(inst);
      if (homes_.contains(stage.arrays[inst.buffer()]))
        return within_row(r, inst, number, *offsets.of(inst), position);
      Access access = inst.access;
      access.site = -1;
      if (access.mode == Boundary::Checked) access.mode = Boundary::Unchecked;  // It cannot fail.
      const int buffer =
          joint_.global(b, number, inst.buffer(), stage.footprint->uses[inst.buffer()].extents);
      return r.copy_access(inst, buffer, r[r.source.indices(inst)], access);
    });
  }

  Values within_row(Rewriter& r, const Inst& inst, int number, const Offset& offset, const Values& position) {
    const int array = graph_.stages()[number].arrays[inst.buffer()];
    const int64_t length = row_length(graph_, array, rows_);
    Home& home = homes_.at(array);
    if (home.buffer < 0) {
      const Buffer& seen = r.source.buffers[inst.buffer()];
      // The length is rounded up, so that the code serves other images too.
      const Size room{static_cast<int64_t>(std::bit_ceil<uint64_t>(length))};
      home.buffer = home.is_local ? joint_.local(b, {seen.name, seen.type, {room}, Space::Private})
                                  : joint_.global(b, number, inst.buffer(), {rows_, length});
    }
    Value index = integer(offset.constant);
    for (size_t d = 1; d < position.size(); ++d) index = b.add(index, b.mul(position[d], offset.steps[d]));
    for (const auto& [counter, step] : offset.counters)
      index = b.add(index, b.mul(b.convert(r[counter], Type::I32), step));
    return r.copy_access(
        inst, home.buffer, home.is_local ? Values{index} : Values{position[0], index},
        {.inside = b.kernel().buffers[home.buffer].every_dimension(), .atomic = inst.access.atomic});
  }

  const Graph& graph_;
  int64_t rows_;
  Joint joint_;
  Builder b;
  std::map<int, Home> homes_;
};

}  // namespace

Price price_of_rows(const Graph& graph, const Group& group) {
  const std::vector<Role> roles = graph.roles(group);
  if (group.size() == 1) return {graph.traffic(roles)};
  const int64_t rows = rows_of(graph.stages()[group.front()]);
  int64_t code = 0;
  for (const int number : group) {
    const Stage& stage = graph.stages()[number];
    if (rows_of(stage) != rows || rows < threshold::joined_rows() || !transform::can_jam(*stage.kernel) ||
        !stage.kernel->outputs.empty() || !has_work_for_a_team(stage))
      return {.obstacle = "their grids differ"};
    code += stage.footprint->code;
  }
  if (code > threshold::inlined_code() || roles.size() > most_arrays)
    return {.obstacle = "the kernel would be too long"};
  if (!std::ranges::all_of(roles, [&](const Role& role) {
        return !role.is_written() || keeps_to_rows(graph, group, role.array);
      }))
    return {.obstacle = "one reads the other's result in other rows"};
  return {graph.traffic(roles)};
}

bool reduces_rows(const Graph& graph, const Group& group) {
  return std::ranges::any_of(group, [&](int number) {
    const Stage& stage = graph.stages()[number];
    return squeezed(stage.footprint->grid).size() == 1 && contains(stage.kernel->body, Op::For);
  });
}

Stage join_by_rows(const Graph& graph, const Group& group) { return RowJoiner(graph, group).finish(); }

}  // namespace qc::pipeline
