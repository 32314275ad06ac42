// Writes the loops with which one thread covers a box of the grid. The box is cut into bands of a few rows,
// and each band is walked from left to right. At each step a search finds how far the interior reaches. That
// stretch runs in whole tiles, with no boundary code; where there is none, one vector runs the general code.
// So only the positions that feel an edge pay for it, wherever the edges lie. A kernel that crosses rows is
// first cut into square patches, and a scout prefetches for the rows to come.
#include "compiler/schedule/cpu/tile.h"

#include <algorithm>
#include <utility>

#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

// A scout runs this many rows ahead, on one column in every few.
constexpr int scouted_rows = 8;
constexpr int scouted_columns = 4;
constexpr int most_rows_left_to_border = 4;

// The box's corners, as new parameters.
struct Box {
  explicit Box(Builder& b) {
    for (size_t d = 0; d < b.kernel().grid.size(); ++d) {
      const Interval range = b.kernel().range(b.leaf(Op::Position, static_cast<int>(d)));
      first.push_back(b.leaf(Op::Param, b.add_param({fmt::format("first{}", d), Type::I32, range})));
      last.push_back(b.leaf(Op::Param, b.add_param({fmt::format("last{}", d), Type::I32, range})));
    }
  }

  // Loops over the first `count` dimensions.
  void each(Builder& b, size_t count, const std::function<void(const Values&)>& visit,
            const Values& outer = {}) const {
    if (outer.size() == count) return visit(outer);
    b.loop(first[outer.size()], last[outer.size()], [&](Value coordinate) {
      Values position = outer;
      position.push_back(coordinate);
      each(b, count, visit, position);
    });
  }

  Values first, last;
};

class Tiler {
 public:
  Tiler(const Bodies& bodies, const Tile& tile, const Stopper& stopper)
      : where_(bodies.where),
        interior_(bodies.interior),
        general_(bodies.general),
        scout_(bodies.scout),
        is_paired_(bodies.is_paired),
        fetcher_(bodies.fetcher),
        tile_(tile),
        stopper_(stopper),
        b(joint_interface()),
        box_(b) {}

  Kernel emit() {
    const size_t rank = general_.grid.size();
    box_.each(b, rank - std::min<size_t>(rank, 2), [&](const Values& outer) {
      if (rank == 1) return row_of_tiles(outer, {}, whole(0));
      each_part(whole(rank - 2), tile_.patch, [&](Range rows) {
        each_part(whole(rank - 1), tile_.patch_columns, [&](Range columns) {
          each_part(rows, tile_.rows, [&](Range band) {
            if (tile_.patch > 0) patch_corner_ = at(outer, rows.first, columns.first);
            scout_ahead(outer, band, columns);
            band_of_tiles(outer, band, columns);
          });
        });
      });
    });
    return b.finish();
  }

 private:
  struct Range {
    Value first, last;
  };

  Range whole(size_t dimension) const { return {box_.first[dimension], box_.last[dimension]}; }

  void each_part(Range range, int length, const std::function<void(Range)>& visit) {
    if (length == 0) return visit(range);
    b.loop(integer(0), b.op(Op::Div, b.sub(range.last, range.first), integer(length)), [&](Value part) {
      const Value first = b.add(range.first, b.mul(part, length));
      visit({first, length == 1
                        ? first
                        : b.add(first, b.op(Op::Min, b.sub(range.last, first), integer(length - 1)))});
    });
  }

  // Each lane gets its own private arrays, interleaved so that equal indices are consecutive.
  Interface joint_interface() const {
    Interface interface = general_;
    for (size_t i = 0; i < interface.buffers.size(); ++i) {
      Buffer& buffer = interface.buffers[i];
      buffer.written = buffer.written || (i < interior_.buffers.size() && interior_.buffers[i].written);
      if (buffer.space == Space::Private)
        buffer.extents = {{buffer.constant_count().value_or(0) * tile_.lanes}};
    }
    return interface;
  }

  static Values at(Values outer, Value row, Value column) {
    if (row) outer.push_back(row);
    outer.push_back(column);
    return outer;
  }

  Values copy_for_lane(Rewriter& r, const Inst& inst, Value lane) {
    if (!is_access(inst.op) || r.source.buffers[inst.buffer()].space != Space::Private) return r.copy(inst);
    Values operands = r[inst.operands];
    operands[0] = b.add(b.mul(operands[0], tile_.lanes), lane);
    return r.copy(inst, operands);
  }

  void run(const Kernel& body, const std::vector<Values>& positions, Value lane) {
    transform::emit_positions(b, body, positions,
                              [&](Rewriter& r, const Inst& inst) { return copy_for_lane(r, inst, lane); });
  }

  // Those of the lane that starts at `first`.
  std::vector<Values> positions_of(Builder& builder, Tile tile, const Values& first) const {
    std::vector<Values> positions;
    for (int column = 0; column < tile.columns; ++column) {
      for (int row = 0; row < tile.rows; ++row) {
        Values& position = positions.emplace_back(first);
        position.back() = builder.add(position.back(), column * tile_.lanes);
        if (row > 0) position.end()[-2] = builder.add(position.end()[-2], row);
      }
    }
    return positions;
  }

  // The loops are watched once they are jammed, since a watched one would not jam.
  void run_watched(const Kernel& body, Tile tile, const Values& first, Value lane, Value floor) {
    Builder jam(body);
    Values any;
    for (int d = 0; d < std::ssize(first); ++d) any.push_back(jam.leaf(Op::Position, d));
    transform::emit_positions(jam, body, positions_of(jam, tile, any));
    const Kernel jammed = jam.finish();
    rewrite_into(b, jammed, [&](Rewriter& r, const Inst& inst) {
      if (inst.op == Op::Position) return Values{first[inst.dimension()]};
      return transform::is_long_loop(jammed, inst)
                 ? stopper_.watch(r, inst, transform::rank_of(b, first), floor)
                 : copy_for_lane(r, inst, lane);
    });
  }

  Value floor_at(const Values& corner) { return transform::rank_of(b, patch_corner_.value_or(corner)); }

  // `count` says how many lanes of a vector there are positions for.
  void run_tile(const Kernel& body, Tile tile, const Values& corner, Value count) {
    const bool is_watched = stopper_ && transform::has_long_loop(body);
    if (is_watched || contains(body.body, Op::Fault) || contains(body.body, Op::Print))
      stopper_.exit_if_failed(b, floor_at(corner));
    b.lanes(tile.lanes, count, [&](Value lane) {
      Values first = corner;
      first.back() = b.add(first.back(), lane);
      if (is_watched) return run_watched(body, tile, first, lane, floor_at(corner));
      run(body, positions_of(b, tile, first), lane);
    });
  }

  Value has_all_rows(Range band) {
    return band.first ? b.op(Op::Eq, b.sub(band.last, band.first), integer(tile_.rows - 1)) : boolean(true);
  }

  // One vector's width of the band. Its rows still share their loads, which cost most here.
  void run_border(const Values& outer, Range band, Value left, Value count) {
    const auto rows_from = [&](Value top, int rows) {
      run_tile(general_, {.lanes = tile_.border_lanes, .rows = rows}, at(outer, top, left), count);
    };
    if (tile_.rows == 1) return rows_from(band.first, 1);
    const bool is_worth_its_code =
        contains(general_.body, Op::For) &&
        transform::code_size(general_.body) * (2 * tile_.rows - 1) <= threshold::tile_code();
    const Value at_once = is_worth_its_code ? has_all_rows(band) : boolean(false);
    b.when(at_once, [&] { rows_from(band.first, tile_.rows); });
    b.when(b.op(Op::Not, at_once),
           [&] { b.loop(band.first, band.last, [&](Value row) { rows_from(row, 1); }); });
  }

  void scout_ahead(const Values& outer, Range band, Range columns) {
    if (scout_.body.insts.empty()) return;
    // A small image is in the cache already.
    b.when(b.op(Op::Lt, integer(2L * tile_.patch), b.size(general_.grid.back())),
           [&] { b.loop(band.first, band.last, [&](Value row) { scout_row(outer, row, columns); }); });
  }

  // The columns take turns, so that every few rows all of them have been visited.
  void scout_row(const Values& outer, Value row, Range columns) {
    const Value ahead =
        b.add(row, b.op(Op::Min, b.sub(whole(outer.size()).last, row), integer(scouted_rows)));
    const Value turn = b.op(Op::Rem, row, integer(scouted_columns));
    const Value count = b.op(Op::Div, b.add(b.sub(columns.last, columns.first), 1), integer(scouted_columns));
    b.loop(integer(0), b.add(b.op(Op::Div, count, integer(tile_.lanes)), -1), [&](Value vector) {
      b.lanes(tile_.lanes, integer(tile_.lanes), [&](Value lane) {
        const Value step = b.mul(b.add(b.mul(vector, tile_.lanes), lane), scouted_columns);
        run(scout_, {at(outer, ahead, b.add(b.add(columns.first, turn), step))}, lane);
      });
    });
  }

  // Whether running a position twice does no harm.
  bool may_repeat() const {
    return !general_.ordered && !contains(general_.body, [&](const Inst& inst) {
      if (inst.op == Op::Load)
        return general_.buffers[inst.buffer()].space == Space::Global &&
               general_.buffers[inst.buffer()].written;
      return !is_pure(inst.op) && !is_control(inst.op) && inst.op != Op::Store;
    });
  }

  // How many vectors from `left` on lie in the interior, by bisection; 0 if they would not fill a tile.
  Value interior_vectors(const Values& outer, Range band, Value left, Value right) {
    const auto are_interior = [&](Value vectors) {
      return where_.holds(b, at(outer, band.first, left),
                          at(outer, band.last, b.add(b.add(left, b.mul(vectors, tile_.lanes)), -1)));
    };
    const Value fewest = integer(tile_.columns);
    const Value most = b.op(Op::Div, b.add(b.sub(right, left), 1), integer(tile_.lanes));
    // It carries a count that holds, the greatest that may, the one to try, and how far to go back at most.
    // That starts small, since a border is usually thin.
    const auto search = [&] {
      return Values{b.repeat({fewest, most, most, integer(0)}, [&](const Values& carried) {
        const Value holds = are_interior(carried[2]);
        const Value low = b.select(holds, carried[2], carried[0]);
        const Value high = b.select(holds, carried[1], b.add(carried[2], -1));
        const Value back = b.op(Op::Min, b.op(Op::Shr, b.sub(high, low), integer(1)), carried[3]);
        const Value middle = b.sub(high, back);
        return Values{b.op(Op::Lt, low, high), low, high, middle, b.add(b.mul(back, 2), 1)};
      })[0]};
    };
    const Value has_tile =
        b.both(b.both(has_all_rows(band), b.op(Op::Le, fewest, most)), are_interior(fewest));
    return b.branch(has_tile, search, [] { return Values{integer(0)}; })[0];
  }

  // Returns how many columns it has done. If it may, the last tile overlaps the one before, which leaves less
  // to the general code.
  Value run_interior(const Values& outer, Value top, Value left, Value vectors) {
    const int width = tile_.lanes * tile_.columns;
    const bool overlaps = tile_.columns > 1 && may_repeat();
    const Value tiles =
        b.op(Op::Div, b.add(vectors, overlaps ? tile_.columns - 1 : 0), integer(tile_.columns));
    const Value length = overlaps ? b.mul(vectors, tile_.lanes) : b.mul(tiles, width);
    b.loop(integer(0), b.add(tiles, -1), [&](Value tile) {
      const Value start = b.mul(tile, width);
      const Value column = b.add(left, overlaps ? b.op(Op::Min, start, b.add(length, -width)) : start);
      if (fetcher_) fetcher_.fetch(b);
      Tile own = tile_;
      if (is_paired_) own.columns /= 2;
      run_tile(interior_, own, at(outer, top, is_paired_ ? b.op(Op::Shr, column, integer(1)) : column),
               integer(tile_.lanes));
    });
    return length;
  }

  // A grid may well have fewer rows than a tall tile, and would then all be border.
  void band_of_tiles(const Values& outer, Range band, Range columns) {
    const Value is_whole = tile_.rows > most_rows_left_to_border ? has_all_rows(band) : boolean(true);
    b.when(is_whole, [&] { row_of_tiles(outer, band, columns); });
    const int rows = std::exchange(tile_.rows, 1);
    b.when(b.op(Op::Not, is_whole), [&] {
      b.loop(band.first, band.last, [&](Value row) { row_of_tiles(outer, {row, row}, columns); });
    });
    tile_.rows = rows;
  }

  void row_of_tiles(const Values& outer, Range band, Range columns) {
    if (stopper_) stopper_.exit_if_failed(b, floor_at(at(outer, band.first, columns.first)));
    b.repeat({columns.first}, [&](const Values& carried) {
      const Value left = carried[0];
      const Value after = b.sub(columns.last, left);
      const Value vectors = interior_vectors(outer, band, left, columns.last);
      const auto fast = [&] { return Values{run_interior(outer, band.first, left, vectors)}; };
      const auto careful = [&] {
        run_border(outer, band, left, tile_.border_lanes == 1 ? integer(1) : b.add(after, 1));
        return Values{integer(tile_.border_lanes)};
      };
      const Value step = b.branch(b.op(Op::Lt, integer(0), vectors), fast, careful)[0];
      return Values{b.op(Op::Le, step, after), b.add(left, step)};
    });
  }

  const transform::Interior& where_;
  const Kernel& interior_;
  const Kernel& general_;
  const Kernel& scout_;
  bool is_paired_;
  Fetcher fetcher_;
  Tile tile_;
  Stopper stopper_;
  std::optional<Values> patch_corner_;
  Builder b;
  Box box_;
};

}  // namespace

Kernel emit_tiles(const Bodies& bodies, const Tile& tile, const Stopper& stopper) {
  return Tiler(bodies, tile, stopper).emit();
}

Kernel emit_plain_loops(const Kernel& body) {
  Builder b(body);
  Box(b).each(b, body.grid.size(),
              [&](const Values& position) { transform::emit_positions(b, body, {position}); });
  return b.finish();
}

}  // namespace qc::schedule::cpu
