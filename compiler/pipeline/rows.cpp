// The new kernel has a position for each row. It runs the stages one after the other, each as loops over the
// rest of its grid, which the schedule then shares among a team of threads. The arrays between the stages
// stay in memory, but a row is read again while it is still in the cache.
#include "compiler/pipeline/rows.h"

#include <algorithm>
#include <map>

#include "compiler/pipeline/joint.h"
#include "compiler/pipeline/reshape.h"
#include "compiler/schedule/teams/costs.h"
#include "compiler/support/thresholds_teams.h"
#include "compiler/transform/jam.h"

namespace qc::pipeline {
namespace {

using namespace ir;

constexpr int warp_threads = 32;
constexpr size_t most_arrays = 32;

int64_t rows_of(const Stage& stage) { return stage.footprint->grid.front(); }

// Whether row r of the grid touches only row r of the buffer, as it is seen without its extents of 1.
bool keeps_to_its_row(const Stage& stage, int buffer) {
  Offsets offsets(*stage.kernel, stage.params);
  const Extents& extents = stage.footprint->uses[buffer].extents;
  return extents.front() == rows_of(stage) && !contains(stage.kernel->body, [&](const Inst& inst) {
           if (!is_access(inst.op) || inst.buffer() != buffer) return false;
           const Inst* position = stage.kernel->definition(inst.operands.front(), Op::Position);
           return !position || position->dimension() != 0 || !offsets.of(inst);
         });
}

bool keeps_to_rows(const Graph& graph, const Group& group, int array) {
  std::optional<Extents> view;
  return std::ranges::all_of(group, [&](int number) {
    const Stage& stage = graph.stages()[number];
    for (int i = 0; i < std::ssize(stage.arrays); ++i) {
      if (stage.arrays[i] != array) continue;
      const Extents own = squeezed(stage.footprint->uses[i].extents);
      if (view.value_or(own) != own || !keeps_to_its_row(stage, i)) return false;
      view = own;
    }
    return true;
  });
}

// A stage with a grid of rows must have loops to share, and any other a long row.
bool has_work_for_a_team(const Stage& stage) {
  const Extents grid = squeezed(stage.footprint->grid);
  if (grid.size() > 1)
    return grid.size() == 2 && grid.back() >= threshold::shared_rounds() &&
           !contains(stage.kernel->body, Op::While);
  return !contains(stage.kernel->body, Op::For) ||
         !teams::weigh(analysis::Outline(*stage.kernel), warp_threads).loops.empty();
}

class RowJoiner {
 public:
  RowJoiner(const Graph& graph, const Group& group)
      : graph_(graph), joint_(graph, group), b(joint_.empty_interface()) {
    b.kernel().grid = joint_.sizes(b, std::array{rows_of(graph.stages()[group.front()])});
    for (const Role& role : graph.roles(group)) is_written_[role.array] = role.is_written();
    for (const int stage : group) emit(stage, {b.leaf(Op::Position, 0)});
  }

  Stage finish() {
    Stage stage = joint_.finish(b.finish());
    stage.footprint = std::make_shared<Footprint>(find_footprint(*stage.kernel, stage.params));
    return stage;
  }

 private:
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
    rewrite_into(b, *stage.kernel, [&](Rewriter& r, const Inst& inst) {
      if (inst.op == Op::Param) return Values{joint_.param(b, number, inst.param())};
      if (inst.op == Op::Position) return Values{position[inst.dimension()]};
      if (!is_access(inst.op)) return r.copy(inst);
      Access access = inst.access;
      access.site = -1;
      if (access.mode == Boundary::Checked) access.mode = Boundary::Unchecked;  // It cannot fail.
      return to_global(r, inst, number, access);
    });
  }

  Values to_global(Rewriter& r, const Inst& inst, int number, Access access) {
    const Stage& stage = graph_.stages()[number];
    const Extents& extents = stage.footprint->uses[inst.buffer()].extents;
    if (!is_written_[stage.arrays[inst.buffer()]])
      return r.copy_access(inst, joint_.global(b, number, inst.buffer(), extents), r[r.source.indices(inst)],
                           access);
    Values indices;
    for (size_t d = 0; d < extents.size(); ++d) {
      if (extents[d] > 1) indices.push_back(r[inst.operands[d]]);
    }
    const int buffer = joint_.global(b, number, inst.buffer(), squeezed(extents));
    access.inside = b.kernel().buffers[buffer].every_dimension();
    return r.copy_access(inst, buffer, indices, access);
  }

  const Graph& graph_;
  Joint joint_;
  Builder b;
  std::map<int, bool> is_written_;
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
