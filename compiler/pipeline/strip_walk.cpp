// The wanted results are shared out among the strips. From a strip's share, a walk backwards through the
// stages finds the rows that each must run, and the bytes of each array that those need. Ranges are in bytes
// because stages see one array with different ranks.
//
// Neighbouring strips both need the rows of a stencil's halo. A stage that alone writes its results slides:
// it keeps those rows from the strip before. One whose results are overwritten or updated later must make
// them again, as all must in the first strip of a thread's run.
#include "compiler/pipeline/strip_walk.h"

#include <algorithm>

namespace qc::pipeline {

using ir::Interval;

StripWalker::StripWalker(const Graph& graph, const Group& group)
    : graph_(graph), group_(group), roles_(graph.roles(group)), role_of_(graph.arrays().size()) {
  for (size_t i = 0; i < roles_.size(); ++i) role_of_[roles_[i].array] = i;
  for (const int stage : group) rows_ = std::min(rows_, rows_of(stage));
}

Interval StripWalker::in_bytes(int array, const Use& use, const Interval& indices) const {
  const int64_t row_bytes = graph_.arrays()[array].bytes / use.extents[0];
  const Interval inside = clipped(indices, use.extents[0]);
  return {inside.low * row_bytes, (inside.high + 1) * row_bytes - 1};
}

// The first row of the stage's share in a strip.
int64_t StripWalker::cut(int stage, Place place) const {
  if (place.number >= count(place.height)) return rows_of(stage);
  const auto row = static_cast<int64_t>(__int128{rows_of(stage)} * place.height * place.number / rows_);
  return row - row % graph_.stages()[stage].granule;
}

// The first byte of a wanted array that a strip delivers.
int64_t StripWalker::cut(const Role& role, Place place) const {
  int64_t byte = place.number == 0 ? 0 : graph_.arrays()[role.array].bytes;
  if (place.number == 0 || place.number == count(place.height)) return byte;
  graph_.stages()[role.last_writer].each_use([&](int array, const Use& use) {
    if (array != role.array || !use.written_rows) return;
    const int64_t row = cut(role.last_writer, place);
    byte = length(in_bytes(array, use, {0, use.written_rows->over({row, row}).low - 1}));
  });
  return byte;
}

// Those that write some of the needed bytes.
Interval StripWalker::rows_needed(int stage, const std::vector<Interval>& needed) const {
  Interval rows = nowhere;
  graph_.stages()[stage].each_use([&](int array, const Use& use) {
    const Interval bytes = needed[role_of_[array]];
    if (!use.written_rows || length(bytes) == 0) return;
    const int64_t row_bytes = length(in_bytes(array, use, {0, 0}));
    const Interval by_first = use.written_rows->over({0, 0});
    const Interval indices{bytes.low / row_bytes, bytes.high / row_bytes};
    const auto low = static_cast<double>(indices.low - by_first.high);
    const auto high = static_cast<double>(indices.high - by_first.low);
    rows = joined(rows, clipped({static_cast<int64_t>(std::ceil(low / use.written_rows->slope)),
                                 static_cast<int64_t>(std::floor(high / use.written_rows->slope))},
                                rows_of(stage)));
  });
  return rows;
}

bool StripWalker::slides(int stage) const {
  bool is_alone = true;
  graph_.stages()[stage].each_use([&](int array, const Use& use) {
    const Role& role = roles_[role_of_[array]];
    is_alone = is_alone && (!use.writes || (role.first_stage == stage && role.last_writer == stage &&
                                            !role.needs_start && !use.reads));
  });
  return is_alone;
}

// `done` has for each stage the rows whose results are still at hand.
Strips::Strip StripWalker::walk_back(Place place, std::vector<Interval>& done) const {
  const Place next{place.height, place.number + 1};
  Strips::Strip strip{std::vector<Interval>(group_.size()), std::vector<Strips::Part>(roles_.size())};
  std::vector<Interval> needed(roles_.size(), nowhere);
  for (size_t i = 0; i < roles_.size(); ++i) {
    if (roles_[i].is_wanted)
      needed[i] = strip.parts[i].delivered = {cut(roles_[i], place), cut(roles_[i], next) - 1};
  }
  for (size_t i = group_.size(); i-- > 0;) {
    const Stage& stage = graph_.stages()[group_[i]];
    const Interval share{cut(group_[i], place), cut(group_[i], next) - 1};
    Interval& rows = strip.rows[i] = stage.kernel->outputs.empty() ? rows_needed(group_[i], needed) : share;
    const bool is_own = rows.within(share);
    const bool continues = length(rows) > 0 && rows.low >= done[i].low && rows.low <= done[i].high;
    const Interval kept = continues ? Interval{rows.low, done[i].high} : nowhere;
    if (continues) rows.low = kept.high + 1;
    if (!is_own)
      rows = clipped(
          {rows.low, rows.low + (length(rows) + stage.granule - 1) / stage.granule * stage.granule - 1},
          rows_of(group_[i]));
    if (slides(group_[i])) done[i] = joined(kept, rows);

    stage.each_use([&](int array, const Use& use) {
      const size_t role = role_of_[array];
      const auto written = [&](const Interval& by) {
        return use.written_rows && length(by) > 0 ? in_bytes(array, use, use.written_rows->over(by))
                                                  : nowhere;
      };
      const Interval read = in_bytes(array, use, use.indices_read(0, rows));
      needed[role] = use.replaces ? nowhere : joined(needed[role], read);
      Strips::Part& part = strip.parts[role];
      part.kept = joined(part.kept, written(kept));
      part.held = joined(joined(part.held, part.kept), joined(read, written(rows)));
    });
  }
  for (size_t i = 0; i < roles_.size(); ++i) {
    if (roles_[i].needs_start) strip.parts[i].fetched = needed[i];
  }
  return strip;
}

std::vector<Strips::Strip> StripWalker::walk(int64_t height, int64_t first, int64_t last) const {
  std::vector<Strips::Strip> strips;
  std::vector<Interval> done(group_.size(), nowhere);
  for (int64_t number = first; number <= last; ++number) strips.push_back(walk_back({height, number}, done));
  return strips;
}

}  // namespace qc::pipeline
