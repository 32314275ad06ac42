#include "compiler/schedule/cpu/tile.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/dependence.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

constexpr int spare_registers = 4;
constexpr int rows_in_a_patch = 4;
constexpr int most_scheduled = 64;
// A scout runs this many rows ahead, on one column in every few.
constexpr int scouted_rows = 8;
constexpr int scouted_columns = 4;
// In elements.
constexpr int64_t near = 4;
constexpr int64_t long_row = 64;

bool is_used_private(const Buffer& buffer) {
  return buffer.space == Space::Private && (buffer.read || buffer.written);
}

// Whether each position runs along a row of its own, and does little else. Lanes would gather from as many
// rows, which is slower than taking a few rows at a time in scalar registers.
bool runs_along_rows(const Kernel& kernel) {
  const Dependence moves = Dependence::along_row(kernel);
  const auto is_gathered = [&](const Inst& inst, Value counter) {
    if (!is_access(inst.op) || kernel.buffers[inst.index].space != Space::Global) return false;
    const Affine offset = Affine::of(kernel, inst.operands[0]);
    return offset.coefficient(counter) != 0 && std::abs(offset.coefficient(counter)) <= near &&
           std::ranges::any_of(offset.terms, [&](const Affine::Term& term) {
             return term.value != counter && moves(term.value) &&
                    (std::abs(term.coefficient) >= long_row || kernel.definition(term.value, Op::Mul));
           });
  };
  return contains(kernel.body, [&](const Inst& loop) {
    if (loop.op != Op::For || transform::trip_count(loop).value_or(long_row) < long_row) return false;
    int64_t gathers = 0;
    walk(loop.regions[0],
         [&](const Inst& inst) { gathers += is_gathered(inst, loop.regions[0].arguments[0]); });
    return transform::work(loop.regions[0]) < 12 * gathers;
  });
}

int choose_lanes(const Kernel& kernel, const Target& target) {
  int64_t private_bytes = 0;
  int element_bytes = 4;
  for (const Buffer& buffer : kernel.buffers) {
    if (is_used_private(buffer))
      private_bytes += buffer.constant_count().value_or(0) * byte_size(buffer.type);
    if (buffer.type == Type::F64) element_bytes = 8;
  }
  int64_t updates = 0;
  walk(kernel.body, [&](const Inst& inst) { updates += inst.op == Op::Update || inst.op == Op::Modify; });
  // Updates go lane by lane, so vectors help only if there is much else to do.
  if (private_bytes > threshold::vectorised_private_bytes() ||
      transform::code_size(kernel.body) < 12 * updates)
    return 1;
  // Loops that end apart cannot be jammed; longer vectors hide their latency instead.
  const bool waits = contains(kernel.body, Op::While) && transform::code_size(kernel.body) < 100;
  return target.vector_bytes / element_bytes * (waits ? 2 : 1);
}

bool converts_loads(const Kernel& kernel) {
  const Dependence varies = Dependence::on_position(kernel);
  return contains(kernel.body, [&](const Inst& inst) {
    return inst.op == Op::Convert && is_float(inst.result().type) && varies(inst.result()) &&
           kernel.definition(inst.operands[0], Op::Load);
  });
}

// The most values that a loop carries for each position.
int carried_values(const Kernel& kernel) {
  const Dependence varies = Dependence::on_position(kernel);
  int64_t most = 0;
  walk(kernel.body, [&](const Inst& inst) {
    if (inst.op == Op::For) most = std::max(most, std::ranges::count_if(inst.results, std::cref(varies)));
  });
  return static_cast<int>(most);
}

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
      : bounded_(bodies.bounded),
        interior_(bodies.interior),
        general_(bodies.general),
        scout_(bodies.scout),
        tile_(tile),
        stopper_(stopper),
        b(joint_interface()),
        box_(b) {}

  Kernel emit() {
    const size_t rank = bounded_.grid.size();
    box_.each(b, rank - std::min<size_t>(rank, 2), [&](const Values& outer) {
      if (rank == 1) return row_of_tiles(outer, {}, whole(0));
      each_part(whole(rank - 2), tile_.patch, [&](Range rows) {
        each_part(whole(rank - 1), tile_.patch, [&](Range columns) {
          each_part(rows, tile_.rows, [&](Range band) {
            if (tile_.patch > 0) patch_corner_ = at(outer, rows.first, columns.first);
            scout_ahead(outer, band, columns);
            row_of_tiles(outer, band, columns);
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
    if (!is_access(inst.op) || r.source.buffers[inst.index].space != Space::Private) return r.copy(inst);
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
      if (inst.op == Op::Position) return Values{first[inst.index]};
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
    b.lanes(tile_.lanes, count, [&](Value lane) {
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
      run_tile(general_, {.rows = rows}, at(outer, top, left), count);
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
    b.when(b.op(Op::Lt, integer(2L * tile_.patch), b.size(bounded_.grid.back())),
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

  // How many whole tiles from `left` on lie in the interior. The last few of a row seldom do, so it backs
  // off.
  Value interior_tiles(const Values& outer, Value top, Value bottom, Value left, Value right) {
    const int width = tile_.lanes * tile_.columns;
    const auto are_interior = [&](Value tiles) {
      return transform::emit_is_interior(b, bounded_, at(outer, top, left),
                                         at(outer, bottom, b.add(b.add(left, b.mul(tiles, width)), -1)));
    };
    const Value most = b.op(Op::Div, b.add(b.sub(right, left), 1), integer(width));
    const auto search = [&] {
      return Values{b.repeat({most, integer(1)}, [&](const Values& carried) {
        const Value fails = b.op(Op::Not, are_interior(carried[0]));
        const Value fewer = b.op(Op::Max, b.sub(carried[0], carried[1]), integer(1));
        return Values{fails, b.select(fails, fewer, carried[0]),
                      b.mul(b.op(Op::Min, carried[1], integer(1 << 24)), 2)};
      })[0]};
    };
    const Value has_one =
        b.both(b.both(has_all_rows({top, bottom}), b.op(Op::Lt, integer(0), most)), are_interior(integer(1)));
    return b.branch(has_one, search, [] { return Values{integer(0)}; })[0];
  }

  void row_of_tiles(const Values& outer, Range rows, Range columns) {
    const Value top = rows.first;
    const Value bottom = rows.last;
    const int width = tile_.lanes * tile_.columns;
    if (stopper_) stopper_.exit_if_failed(b, floor_at(at(outer, top, columns.first)));
    b.repeat({columns.first}, [&](const Values& carried) {
      const Value left = carried[0];
      const Value after = b.sub(columns.last, left);
      const Value tiles = interior_tiles(outer, top, bottom, left, columns.last);
      const auto fast = [&] {
        b.loop(integer(0), b.add(tiles, -1), [&](Value tile) {
          run_tile(interior_, tile_, at(outer, top, b.add(left, b.mul(tile, width))), integer(tile_.lanes));
        });
        return Values{b.mul(tiles, width)};
      };
      const auto careful = [&] {
        run_border(outer, rows, left, tile_.lanes == 1 ? integer(1) : b.add(after, 1));
        return Values{integer(tile_.lanes)};
      };
      const Value step = b.branch(b.op(Op::Lt, integer(0), tiles), fast, careful)[0];
      return Values{b.op(Op::Le, step, after), b.add(left, step)};
    });
  }

  const Kernel& bounded_;
  const Kernel& interior_;
  const Kernel& general_;
  const Kernel& scout_;
  Tile tile_;
  Stopper stopper_;
  std::optional<Values> patch_corner_;
  Builder b;
  Box box_;
};

}  // namespace

Tile choose_tile(const transform::Passes& passes, const Kernel& interior, int patch, const Target& target) {
  if (interior.ordered || interior.grid.empty()) return {};
  const auto chosen = [&](std::string_view key, int64_t otherwise) {
    return std::clamp(passes.scheduled(key).value_or(static_cast<int>(otherwise)), 1, most_scheduled);
  };
  Tile tile{.patch = patch};
  const bool takes_rows = interior.block.empty() && runs_along_rows(interior);
  if (passes.is_enabled("vectorise"))
    tile.lanes = static_cast<int>(
        std::bit_floor<unsigned>(chosen("lanes", takes_rows ? 1 : choose_lanes(interior, target))));
  if (!transform::can_jam(interior) || !passes.is_enabled("jam")) return tile;

  const int carried = carried_values(interior);
  const bool is_heavy = contains(
      interior.body, [](const Inst& inst) { return is_transcendental(inst.op) || inst.op == Op::Sqrt; });
  const bool shares_rows = transform::has_row_reuse(interior);
  // A square of sums, a weight for each of its rows and one loaded value fit the registers. Converting that
  // value takes a register and time, which several rows must share.
  const bool converts = converts_loads(interior);
  const int square = converts ? 4 : static_cast<int>(std::sqrt(target.registers)) - 1;
  const int registers = target.registers - spare_registers - (converts ? 2 : 0);
  // Without loops a kernel is bound by memory, and more than two rows only crowd the cache's sets.
  const int stencil_rows = !shares_rows || is_heavy ? 1 : carried == 0 ? 2 : square;
  const int rows = std::max(stencil_rows, tile.patch > 0 ? rows_in_a_patch : 1);
  int64_t count = is_heavy ? 2 : carried == 0 ? rows : std::clamp(registers / carried, 1, 16);
  count = std::min(count, threshold::tile_code() /
                              (transform::code_size(interior.body) * (carried > 0 ? 2 * rows - 1 : 1) + 1));
  // Without vectors, a few positions at once spread the cost of the loop around a short body.
  if (tile.lanes == 1)
    count = takes_rows ? std::min<int64_t>(count, 4) : transform::work(interior.body) < 50 ? 4 : 1;
  if (transform::is_divergent(interior)) count = 1;
  tile.rows = interior.grid.size() > 1 ? chosen("rows", std::min<int64_t>(rows, count)) : 1;
  tile.columns = chosen("columns", std::min<int64_t>(count / tile.rows, 8));
  return tile;
}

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
