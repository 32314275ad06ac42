// Maps positions to threads. A group takes a tile of the grid, and each thread a few rows and columns of it;
// neighbouring threads take neighbouring columns, so that their accesses coalesce. A thread runs its
// positions
//   - together and with no boundary arithmetic, if its whole warp is in the interior;
//   - else together, if they are all in the grid and the choice pays for a second copy of the code;
//   - else one by one.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/staging.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/schedule/teams/costs.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"
#include "compiler/transform/watch.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

// The digits of `index`, in the mixed radix `extents`.
Values unflatten(ir::Builder& b, Value index, const Values& extents) {
  Values digits(extents.size());
  for (size_t d = extents.size(); d-- > 0;) {
    const Value extent = b.convert(extents[d], index.type);
    const Value digit = b.convert(d == 0 ? index : b.op(Op::Rem, index, extent), Type::I32);
    digits[d] = extents[d].is(1) ? ir::integer(0) : digit;
    index = b.op(Op::Div, index, extent);
  }
  return digits;
}

Value minimum(ir::Builder& b, Value value, int64_t limit) {
  return b.op(Op::Min, value, ir::integer(limit, value.type));
}

class Mapper {
 public:
  Mapper(const ir::Kernel& kernel, const Choice& choice, const transform::Passes& passes,
         const Limits& limits, LaunchPlan& plan)
      : kernel_(kernel),
        general_(lower_borders(kernel, choice.readable)),
        choice_(choice),
        passes_(passes),
        limits_(limits),
        plan_(plan),
        b(general_) {}

  ir::Kernel map() {
    if (kernel_.grid.empty() || (kernel_.ordered && !cooperates())) {
      in_order();
    } else if (!kernel_.block.empty()) {
      in_blocks();
    } else if (choice_.team > 0) {
      in_teams();
    } else if (choice_.stage > 0) {
      in_staged_tiles();
    } else if (choice_.flat) {
      in_strips();
    } else {
      in_tiles();
    }
    return b.finish();
  }

 private:
  // One thread's share of a tile.
  struct Share {
    std::function<Values(Value row, Value column)> position;
    Value is_whole;  // All its positions are in the grid.
    Value last_row;
    std::function<Value(Value row)> last_column;
    Values warp_first, warp_last;
    Value warp_is_whole;
  };

  bool uses_shared_memory() const {
    return std::ranges::any_of(general_.buffers, [](const ir::Buffer& buffer) {
      return buffer.space == ir::Space::Shared && (buffer.read || buffer.written);
    });
  }

  bool cooperates() const { return ir::contains(general_.body, Op::Barrier) || uses_shared_memory(); }

  // Whether threads may have to give up because of another's fault. One that runs alone simply returns.
  bool may_give_up() const {
    return !kernel_.ordered && !kernel_.grid.empty() && ir::contains(general_.body, Op::Fault);
  }

  Values grid_extents() {
    Values extents;
    for (const ir::Size& extent : kernel_.grid) extents.push_back(b.size(extent));
    return extents;
  }

  Value product(const std::vector<ir::Size>& sizes, Type type) {
    Value total = ir::integer(1, type);
    for (const ir::Size& size : sizes) total = b.mul(total, b.size(size, type));
    return total;
  }

  // Readable code names each coordinate once, and compares that with the grid. In a wide grid a position past
  // the end may not fit an int.
  bool names_coordinates() const { return choice_.readable && !kernel_.wide; }

  // An Offset is not taken apart by the sums that it enters.
  Value in_tile(Value tile, int64_t size, Value place) {
    return names_coordinates() ? b.op(Op::Offset, tile, ir::integer(size), place)
                               : b.add(b.mul(tile, size), place);
  }

  bool has_slow_border() const {
    return choice_.fast && !choice_.border && choice_.unroll > 0 && choice_.rows > 1 && !kernel_.wide;
  }

  // Another order of the tiles: the outer columns before the others, and the last row before the first. Else
  // a launch would end with the whole device waiting for a few slow tiles.
  Values border_first(Value tile, Values counts) {
    const Value columns = counts.back();
    const Value outer_columns = minimum(b, columns, 2);
    counts.pop_back();
    Value outer_tiles = outer_columns;
    for (const Value count : counts) outer_tiles = b.mul(outer_tiles, count);
    const Value is_outer = b.op(Op::Lt, tile, outer_tiles);
    const Value index = bounded(b, b.select(is_outer, tile, b.sub(tile, outer_tiles)), int64_t{1} << 30);
    const Value span =
        b.op(Op::Max, b.select(is_outer, outer_columns, b.sub(columns, outer_columns)), ir::integer(1));
    const auto before = [&](Value i, Value count) {
      return b.select(b.op(Op::Eq, i, ir::integer(0)), b.add(count, -1), b.add(i, -1));
    };
    Values coordinates = unflatten(b, b.op(Op::Div, index, span), counts);
    coordinates.back() = before(coordinates.back(), counts.back());
    coordinates.push_back(before(
        b.add(b.op(Op::Rem, index, span), b.select(is_outer, ir::integer(0), outer_columns)), columns));
    return coordinates;
  }

  // Calls `body` with the coordinates of each of this group's tiles.
  void for_each_tile(const std::function<void(const Values&)>& body) {
    const Type type = kernel_.offset_type();
    const int64_t most_positions = kernel_.wide ? int64_t{1} << 60 : int64_t{1} << 30;
    Values counts;
    Value total = ir::integer(1, type);
    for (const LaunchPlan::Axis& axis : plan_.axes) {
      const Value extent = product(axis.extents, type);
      const Value last = b.op(Op::Div, b.add(extent, -1), ir::integer(axis.tile, type));
      counts.push_back(axis.tile == 1 ? extent : b.add(bounded(b, last, most_positions / axis.tile), 1));
      total = b.mul(total, b.name(counts.back(), fmt::format("tiles{}", counts.size() - 1)));
    }
    b.name(total, "all_tiles");
    const auto visit = [&](Value tile) {
      b.name(tile, "tile");
      Values coordinates = counts.size() == 1  ? Values{tile}
                           : has_slow_border() ? border_first(tile, counts)
                                               : unflatten(b, tile, counts);
      for (size_t d = 0; d < counts.size(); ++d) {
        b.name(bounded(b, coordinates[d], most_positions / plan_.axes[d].tile), fmt::format("tile{}", d));
      }
      body(coordinates);
      b.location = {};
      return coordinates;
    };
    const Value group = b.name(b.convert(b.leaf(Op::GroupId, 0), type), "group");
    if (!plan_.max_groups) {
      visit(group);
      return;
    }
    const Value groups = b.op(Op::Max, b.convert(b.leaf(Op::GroupCount, 0), type), ir::integer(1, type));
    const Value last_turn =
        b.name(b.op(Op::Div, b.sub(b.add(total, -1), group), b.name(groups, "groups")), "last_turn");
    // The Min changes nothing, but it makes the sum one value whose bounds can be stated.
    const auto take = [&](Value turn) {
      return visit(bounded(b, b.op(Op::Min, b.add(b.mul(b.name(turn, "turn"), groups), group), total),
                           most_positions));
    };
    if (!kernel_.wide || !may_give_up() || cooperates()) return b.loop(ir::zero(type), last_turn, take);
    b.repeat({ir::zero(type)}, [&](const Values& turn) {
      const Value is_lost = has_failed(b, plan_, first_rank(take(turn[0])));
      return Values{b.both(b.op(Op::Lt, turn[0], last_turn), b.op(Op::Not, is_lost)), b.add(turn[0], 1)};
    });
  }

  Value first_rank(const Values& tile) {
    Value rank = ir::zero(Type::I64);
    for (size_t d = 0; d < tile.size(); ++d) {
      rank = b.add(b.mul(rank, product(plan_.axes[d].extents, Type::I64)),
                   b.mul(b.convert(tile[d], Type::I64), plan_.axes[d].tile));
    }
    return rank;
  }

  Values watch(ir::Rewriter& r, const ir::Inst& loop, Value rank) {
    return transform::watch_loop(r, loop, [&](Value again, Value is_due) {
      const auto is_needed = [&] {
        return Values{b.op(Op::Not, has_failed(b, plan_, rank, transform::relies_on_values(kernel_)))};
      };
      return b.branch(b.both(again, is_due), is_needed, [&] { return Values{again}; })[0];
    });
  }

  // Looking for a fault costs a load, so only code with long loops does.
  void run_body(const ir::Kernel& body, const Values& position, const Values& place_in_block = {}) {
    const auto placed = [&](ir::Rewriter& r, const ir::Inst& inst) {
      return inst.op == Op::BlockPosition ? Values{place_in_block[inst.dimension()]} : r.copy(inst);
    };
    b.location = {};
    if (!may_give_up() || !transform::has_long_loop(body)) {
      transform::emit_positions(b, body, {position}, placed);
      b.location = {};
      return;
    }
    const Value rank = b.name(transform::rank_of(b, position), "rank");
    bool is_in_team = false;
    b.when(cooperates() ? ir::boolean(true) : b.op(Op::Not, has_failed(b, plan_, rank)), [&] {
      ir::rewrite_into(b, body, [&](ir::Rewriter& r, const ir::Inst& inst) {
        if (inst.op == Op::Position) return Values{position[inst.dimension()]};
        // The members of a team cannot leave one by one.
        const bool was_in_team = std::exchange(is_in_team, is_in_team || inst.op == Op::Lanes);
        const bool is_watched = !is_in_team && transform::is_long_loop(body, inst) &&
                                !ir::contains(ir::LoopOp{inst}.body(), Op::Barrier);
        Values results = is_watched ? watch(r, inst, rank) : placed(r, inst);
        is_in_team = was_in_team;
        return results;
      });
    });
  }

  void in_order(const Values& outer = {}) {
    if (outer.size() < kernel_.grid.size()) {
      return b.loop(ir::integer(0), b.add(b.size(kernel_.grid[outer.size()]), -1), [&](Value coordinate) {
        Values position = outer;
        position.push_back(b.name(coordinate, "pos"));
        in_order(position);
      });
    }
    plan_.max_groups = 1;
    plan_.notes.emplace_back("one thread runs the positions in order");
    Values place;
    for (size_t d = 0; d < kernel_.block.size(); ++d)
      place.push_back(b.op(Op::Rem, outer[d], ir::integer(kernel_.block[d])));
    run_body(general_, outer, place);
  }

  void clear_shared_arrays() {
    bool any = false;
    for (int i = 0; i < std::ssize(general_.buffers); ++i) {
      const ir::Buffer& buffer = general_.buffers[i];
      if (!buffer.starts_zeroed || !buffer.read) continue;
      share_out(b, plan_.threads, element_count(b, buffer),
                [&](Value index) { b.store(i, {index}, ir::zero(ir::register_type(buffer.type))); });
      any = true;
    }
    if (any) b.effect(Op::Barrier);
  }

  void in_blocks() {
    Values block;
    for (size_t d = 0; d < kernel_.grid.size(); ++d) {
      plan_.axes.push_back({{kernel_.grid[d]}, kernel_.block[d]});
      plan_.threads *= static_cast<int>(kernel_.block[d]);
      block.push_back(ir::integer(kernel_.block[d]));
    }
    if (kernel_.ordered) plan_.max_groups = 1;
    plan_.notes.push_back(fmt::format("a group for each block of {}", Shape(kernel_.block).text()));
    const Values place = unflatten(b, thread_in_group(b, plan_.threads), block);
    for_each_tile([&](const Values& tile) {
      Values position;
      for (size_t d = 0; d < block.size(); ++d)
        position.push_back(in_tile(b.convert(tile[d], Type::I32), kernel_.block[d], place[d]));
      clear_shared_arrays();
      run_body(general_, position, place);
      if (plan_.max_groups && uses_shared_memory()) b.effect(Op::Barrier);
    });
  }

  // A tile is a position for each of the group's teams.
  void in_teams() {
    const int team = choice_.team;
    const int64_t room =
        limits_.shared_bytes / 2 / std::max<int64_t>(local_bytes(kernel_, ir::Space::Private), 1);
    const int wanted = team <= limits_.warp ? std::min(choice_.width, limits_.threads) / team : 1;
    const int size = static_cast<int>(std::max<int64_t>(std::min<int64_t>(wanted, room), 1));
    plan_.threads = size * team;
    plan_.axes = {{kernel_.grid, size}};
    plan_.notes.push_back(fmt::format("{} threads share the loops of a position", team));
    const auto shared = [&](const ir::Kernel& body) {
      return speculate_loads(lower_borders(passes_.run("teams", body, [&](const ir::Kernel& k) {
        return teams::share_loops(k, teams::Machine::gpu(), {team, choice_.depth});
      })));
    };
    const transform::Interior found = passes_.is_enabled("interior")
                                          ? transform::optimised_interior(passes_, kernel_)
                                          : transform::all_interior(kernel_);
    for_each_tile([&](const Values& tile) {
      const Value index =
          b.add(b.mul(tile[0], size),
                b.convert(b.op(Op::Div, thread_in_group(b, plan_.threads), ir::integer(team)), tile[0].type));
      const Values position = unflatten(b, index, grid_extents());
      b.when(size == 1 ? ir::boolean(true) : b.op(Op::Lt, index, product(kernel_.grid, index.type)), [&] {
        either(
            found.holds(b, position, position), [&] { run_body(shared(found.kernel), position); },
            [&] { run_body(shared(kernel_), position); });
      });
    });
  }

  Share single_position(Value tile) {
    const Value index = in_tile(tile, plan_.threads, thread_in_group(b, plan_.threads));
    const Value origin = b.name(in_tile(tile, plan_.threads, ir::integer(0)), "origin");
    const Value last = b.add(origin, plan_.threads - 1);
    const Value count = product(kernel_.grid, Type::I32);
    const bool is_line = kernel_.grid.size() == 1;
    if (!is_line) b.name(index, "place");
    return {.position = [=, this](Value, Value) { return unflatten(b, index, grid_extents()); },
            .is_whole = b.op(Op::Lt, index, count),
            .warp_first = Values(is_line, origin),
            .warp_last = Values(is_line, last),
            .warp_is_whole = b.op(Op::Lt, last, count)};
  }

  // A tile is consecutive positions in row-major order, and a thread's rows lie `row_step_` apart in it.
  void in_strips() {
    plan_.threads = choice_.width;
    row_step_ = choice_.width * choice_.columns;
    const int64_t size = row_step_ * choice_.rows;
    plan_.axes = {{kernel_.grid, size}};
    plan_.notes.push_back(fmt::format("groups of {} threads", plan_.threads));
    for_each_tile([&](const Values& tile) {
      if (names_coordinates() && size == plan_.threads) return run(single_position(tile[0]));
      const Value origin = b.mul(tile[0], size);
      const Value left = b.sub(product(kernel_.grid, origin.type), origin);
      const Value length = b.convert(minimum(b, left, size), Type::I32);
      const Value start = b.mul(thread_in_group(b, plan_.threads), choice_.columns);
      const auto offset = [&](Value row) { return b.add(start, b.mul(row, row_step_)); };
      const Value end = b.add(offset(ir::integer(choice_.rows - 1)), choice_.columns);
      Share share{
          .position =
              [&](Value row, Value column) {
                const Value index = b.add(origin, b.convert(b.add(offset(row), column), origin.type));
                return unflatten(b, index, grid_extents());
              },
          .is_whole = b.op(Op::Le, end, length),
          .last_row = b.op(Op::Div, b.add(length, -1), ir::integer(row_step_)),
          .last_column =
              [&](Value row) { return b.add(minimum(b, b.sub(length, offset(row)), choice_.columns), -1); },
          .warp_is_whole = b.op(Op::Le, ir::integer(size), length)};
      if (kernel_.grid.size() == 1) {
        share.warp_first = {b.convert(origin, Type::I32)};
        share.warp_last = {b.add(share.warp_first[0], size - 1)};
      }
      run(share);
    });
  }

  // Where a thread and its warp stand along one dimension of a tile.
  struct Stretch {
    Value first, room, warp_first, warp_last, warp_fits;
  };
  Stretch stretch(size_t dimension, Value tile, Value thread, int warp_span, int each) {
    const int64_t size = plan_.axes[dimension].tile;
    const Value extent = b.size(kernel_.grid[dimension]);
    const Value origin = b.name(in_tile(tile, size, ir::integer(0)), fmt::format("origin{}", dimension));
    const Value leader = b.mul(b.op(Op::Div, thread, ir::integer(warp_span)), warp_span * each);
    if (names_coordinates()) {
      const Value first = in_tile(tile, size, b.mul(thread, each));
      const Value warp_first = in_tile(tile, size, leader);
      if (warp_first != first) b.name(warp_first, fmt::format("warp_origin{}", dimension));
      const Value warp_last = b.add(warp_first, warp_span * each - 1);
      return {first, b.sub(extent, first), warp_first, warp_last, b.op(Op::Lt, warp_last, extent)};
    }
    // Compared within the tile, since a position past the grid's end may not fit an int.
    const Value left = b.sub(extent, origin);
    const Value warp_end = b.add(leader, warp_span * each - 1);
    return {b.add(origin, b.mul(thread, each)), b.sub(left, b.mul(thread, each)), b.add(origin, leader),
            b.add(origin, warp_end), b.op(Op::Lt, warp_end, left)};
  }

  void plan_tiles() {
    plan_.threads = choice_.width * choice_.height;
    for (const ir::Size& extent : kernel_.grid) plan_.axes.push_back({{extent}});
    plan_.axes.back().tile = choice_.width * choice_.columns;
    plan_.axes.end()[-2].tile = choice_.height * choice_.rows;
    plan_.notes.push_back(fmt::format("groups of {}x{} threads", choice_.height, choice_.width));
  }

  void in_staged_tiles() {
    plan_tiles();
    plan_.notes.push_back(fmt::format("{}x{} positions a thread, common loads through shared memory",
                                      choice_.rows, choice_.columns));
    const ir::Kernel staged =
        passes_.run("stage", kernel_, [&](const ir::Kernel& k) { return stage_loads(k, choice_); });
    b.kernel().buffers = staged.buffers;
    for_each_tile([&](Values tile) {
      tile.push_back(thread_in_group(b, plan_.threads));
      transform::emit_positions(b, staged, {tile});
    });
  }

  void in_tiles() {
    const size_t x = kernel_.grid.size() - 1, y = x - 1;
    plan_tiles();
    const Values thread = unflatten(b, thread_in_group(b, plan_.threads),
                                    {ir::integer(choice_.height), ir::integer(choice_.width)});
    const int warp_width = std::min(choice_.width, warp_threads);
    const int warp_height = std::min(choice_.height, warp_threads / warp_width);
    for_each_tile([&](const Values& tile) {
      const Stretch down = stretch(y, tile[y], b.name(thread[0], "thread_row"), warp_height, choice_.rows);
      const Stretch across =
          stretch(x, tile[x], b.name(thread[1], "thread_column"), warp_width, choice_.columns);
      const auto at = [&](Value row, Value column) {
        Values position = tile;
        position[y] = row;
        position[x] = column;
        return position;
      };
      run({.position = [&](Value row,
                           Value column) { return at(b.add(down.first, row), b.add(across.first, column)); },
           .is_whole = b.both(b.op(Op::Le, ir::integer(choice_.rows), down.room),
                              b.op(Op::Le, ir::integer(choice_.columns), across.room)),
           .last_row = b.add(minimum(b, down.room, choice_.rows), -1),
           .last_column = [&](Value) { return b.add(minimum(b, across.room, choice_.columns), -1); },
           .warp_first = at(down.warp_first, across.warp_first),
           .warp_last = at(down.warp_last, across.warp_last),
           .warp_is_whole = b.both(down.warp_fits, across.warp_fits)});
    });
  }

  // For 0..last, where `last` is less than `count`.
  void up_to(Value last, int count, const std::function<void(Value)>& body) {
    if (count > 1) return b.loop(ir::integer(0), last, body);
    b.when(b.op(Op::Le, ir::integer(0), last), [&] { body(ir::integer(0)); });
  }

  void one_by_one(const Share& share) {
    if (choice_.rows * choice_.columns == 1) {
      return b.when(share.is_whole,
                    [&] { run_body(general_, share.position(ir::integer(0), ir::integer(0))); });
    }
    up_to(share.last_row, choice_.rows, [&](Value row) {
      up_to(share.last_column(row), choice_.columns,
            [&](Value column) { run_body(general_, share.position(row, column)); });
    });
  }

  void together(const ir::Kernel& body, const Share& share) {
    ir::Builder jam(body);
    std::vector<Values> positions;
    for (int row = 0; row < choice_.rows; ++row) {
      for (int column = 0; column < choice_.columns; ++column) {
        Values& position = positions.emplace_back();
        for (int d = 0; d < std::ssize(body.grid); ++d) position.push_back(jam.leaf(Op::Position, d));
        position.back() = jam.add(position.back(), column + row * row_step_);
        if (!choice_.flat) position.end()[-2] = jam.add(position.end()[-2], row);
      }
    }
    transform::emit_positions(jam, body, positions);
    const ir::Kernel unrolled = passes_.run_optional(
        "unroll-rows", jam.finish(),
        [&](const ir::Kernel& jammed) { return transform::unroll_loops(jammed, choice_.unroll); });
    run_body(unrolled, share.position(ir::integer(0), ir::integer(0)));
  }

  void either(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
    b.location = {};
    b.branch(
        condition, [&] { return then(), Values{}; }, [&] { return otherwise(), Values{}; });
  }

  void run(const Share& share) {
    const bool is_several = choice_.rows * choice_.columns > 1;
    if (is_several)
      plan_.notes.push_back(fmt::format("{}x{} positions a thread", choice_.rows, choice_.columns));
    const auto whole_or_not = [&] {
      if (!is_several) return one_by_one(share);
      either(
          share.is_whole, [&] { together(speculate_loads(general_), share); }, [&] { one_by_one(share); });
    };
    if (!choice_.fast || share.warp_first.empty() || !passes_.is_enabled("interior")) return whole_or_not();

    const transform::Interior found = transform::optimised_interior(passes_, kernel_);
    const ir::Kernel interior = lower_borders(found.kernel, choice_.readable);
    const Value is_interior = found.holds(b, share.warp_first, share.warp_last);
    if (!is_interior.is_constant()) plan_.notes.emplace_back("interior split from border");
    const bool jams_border = choice_.border && !is_interior.is(1) && !ir::contains(general_.body, Op::Fault);
    either(
        b.name(b.both(share.warp_is_whole, is_interior), "is_interior"), [&] { together(interior, share); },
        [&] { jams_border || is_interior.is(0) ? whole_or_not() : one_by_one(share); });
  }

  const ir::Kernel& kernel_;
  const ir::Kernel general_;
  const Choice& choice_;
  const transform::Passes& passes_;
  const Limits& limits_;
  LaunchPlan& plan_;
  ir::Builder b;
  int64_t row_step_ = 0;
};

}  // namespace

ir::Kernel map_to_threads(const ir::Kernel& kernel, const Choice& choice, const transform::Passes& passes,
                          const Limits& limits, LaunchPlan& plan) {
  return Mapper(kernel, choice, passes, limits, plan).map();
}

}  // namespace qc::gpu
