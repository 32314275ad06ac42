// A group takes a tile of the grid. A load that ignores the column is the same for a whole row of the tile,
// and likewise the other way round. So the loop runs in batches of a few rounds. For each batch the group's
// threads together load, into shared memory, what each row and each column needs, and then every position
// does those rounds from there. The threads load along whichever way the array is contiguous, so it does not
// matter which operand is transposed; and boundary code runs once for a row rather than for each position.
// Each position still does its rounds in order.
//
// All threads must reach the barriers. A position beyond the grid therefore runs as a copy of the last one,
// without effects.
#include "compiler/schedule/gpu/staging.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/analysis/outline.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/trace_back.h"
#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/unroll.h"

namespace qc::gpu {
namespace {

using namespace ir;

// A thread's positions lie in runs of this many, which one instruction reads from shared memory.
constexpr int longest_run = 4;
constexpr size_t most_staged_loads = 18;

enum Side : uint8_t { row, column };

struct StagedLoad {
  const Inst* load;
  Side side;  // The coordinate that it depends on.
};

class Search {
 public:
  explicit Search(const Kernel& kernel)
      : kernel_(kernel),
        by_{Dependence::down_column(kernel), Dependence::along_row(kernel)},
        by_written_(kernel, [&](const Inst& inst) {
          return is_access(inst.op) && kernel.buffers[inst.buffer()].written;
        }) {
    if (kernel.grid.size() > 1 && transform::can_jam(kernel) &&
        !contains(kernel.body, [&](const Inst& inst) { return forbids(inst); }))
      search(kernel.body);
  }

  bool varies(Value value) const { return by_[row](value) || by_[column](value) || by_written_(value); }

  std::map<const Inst*, std::vector<StagedLoad>> loops;

 private:
  // A copy of a position does not get to see what the kernel writes, so nothing may depend on that but data.
  bool forbids(const Inst& inst) const {
    if (analysis::may_fault(kernel_, inst) || inst.op == Op::Print) return true;
    if (is_access(inst.op)) return inst.access.flat || by_written_.any(kernel_.indices(inst));
    return is_control(inst.op) && by_written_.diverges(inst);
  }

  // Whether the value can be worked out for any row or column, and any round, by straight code.
  bool is_formula(Value start, const Inst& loop) const {
    return traces_back(kernel_, start, [&](Value value, const Inst* inst) {
      if (value == ForOp(loop).counter() || (!varies(value) && !outline_.is_within(value.id, loop)))
        return Traced::Accepted;
      const bool is_read = inst && inst->op == Op::Load && !kernel_.buffers[inst->buffer()].written;
      return inst && (is_pure(inst->op) || is_read) ? Traced::ByItsOperands : Traced::Refused;
    });
  }

  // Whether a thread's positions get one value for it, and so go through what it steers together.
  bool is_common(Value start) const {
    return !varies(start) && traces_back(kernel_, start, [&](Value value, const Inst* inst) {
      return counted_by(kernel_, value)  ? Traced::Accepted
             : inst && is_pure(inst->op) ? Traced::ByItsOperands
                                         : Traced::Refused;
    });
  }

  void search(const Block& block) {
    for (const auto& inst : block.insts) {
      const ValueSpan steering = inst->op == Op::For ? ForOp(*inst).bounds() : ValueSpan(inst->operands);
      if ((inst->op != Op::For && inst->op != Op::If) ||
          !std::ranges::all_of(steering, [&](Value value) { return is_common(value); }))
        continue;
      const size_t found = loops.size();
      for (const Block& region : inst->regions) search(region);
      if (inst->op == Op::For && loops.size() == found) consider(*inst);
    }
  }

  void consider(const Inst& loop) {
    const int64_t rounds = transform::trip_count(loop).value_or(threshold::staged_rounds());
    if (ForOp(loop).counter().type != Type::I32 || rounds < threshold::staged_rounds()) return;
    std::vector<StagedLoad> loads;
    for (const auto& inst : ForOp(loop).body().insts) {
      if (inst->op != Op::Load || by_[row](inst->result()) == by_[column](inst->result()) ||
          !is_formula(inst->result(), loop))
        continue;
      loads.push_back({inst.get(), by_[row](inst->result()) ? row : column});
    }
    const auto has = [&](Side side) { return std::ranges::count(loads, side, &StagedLoad::side) > 0; };
    if (has(row) && has(column) && loads.size() <= most_staged_loads) loops[&loop] = std::move(loads);
  }

  const Kernel& kernel_;
  const analysis::Outline outline_{kernel_};
  std::array<Dependence, 2> by_;
  Dependence by_written_;
};

// After those of the grid, the position of this kernel has these coordinates.
enum Extra : uint8_t { place_in_tile = 0, origin = 2, is_in_grid = 4, thread = 5 };

// Writes what one position of a tile does, loading included.
class Stager : public Rewriter {
 public:
  Stager(const Kernel& kernel, Builder& builder, const Choice& choice)
      : Rewriter(kernel, builder),
        search_(kernel),
        rank_(static_cast<int>(kernel.grid.size())),
        batch_(choice.stage),
        threads_(choice.width * choice.height),
        tile_{choice.height * choice.rows, choice.width * choice.columns} {}

 private:
  Value extra(Extra which, Side side = row) { return b.leaf(Op::Position, rank_ + int{which} + int{side}); }
  int pitch(Side side) const { return tile_[side] + longest_run; }

  Values rewrite(const Inst& inst) override {
    if (const auto found = search_.loops.find(&inst); found != search_.loops.end())
      return in_batches(ForOp(inst), found->second);
    if (const auto found = copies_.find(&inst); found != copies_.end()) {
      const auto [buffer, side] = found->second;
      return {b.load(buffer, {b.add(b.mul(round_, pitch(side)), extra(place_in_tile, side))})};
    }
    if (inst.op != Op::Reduce && (!is_access(inst.op) || !source.buffers[inst.buffer()].written))
      return copy(inst);
    return b.branch(
        b.op(Op::Ne, extra(is_in_grid), integer(0)), [&] { return copy(inst); },
        [&] { return inst.results.empty() ? Values{} : Values{zero(inst.result().type)}; });
  }

  // Loops that follow each other use the same memory.
  void give_buffers(std::span<const StagedLoad> loads) {
    std::map<std::pair<Type, Side>, size_t> taken;
    for (const auto& [load, side] : loads) {
      const std::pair kind{load->result().type, side};
      std::vector<int>& buffers = buffers_[kind];
      if (taken[kind] == buffers.size())
        buffers.push_back(b.add_buffer({source.buffers[load->buffer()].name + "_tile",
                                        kind.first,
                                        {{batch_ * pitch(side)}},
                                        Space::Shared}));
      copies_[load] = {buffers[taken[kind]++], side};
    }
  }

  // While it works on one batch, a thread has its loads for the next under way.
  Values in_batches(const ForOp& loop, std::span<const StagedLoad> loads) {
    give_buffers(loads);
    const Value first = (*this)[loop.first()];
    const Value span = b.convert(b.sub((*this)[loop.last()], first), Type::U32);
    const Value length = integer(batch_, Type::U32);
    const auto count = static_cast<ptrdiff_t>(loop.carried().size());
    const auto start_of = [&](Value batch) { return b.add(first, b.mul(batch, batch_)); };
    const auto with_loads = [&](Values values, Value from) {
      for (const StagedLoad& load : loads) {
        for (const Slot& slot : slots(loop, load)) values.push_back(fetch(loop, load, slot, from));
      }
      return values;
    };
    const auto publish = [&](const Values& state) {
      auto value = state.begin() + count;
      for (const StagedLoad& load : loads) {
        for (const Slot& slot : slots(loop, load)) {
          b.when(slot.exists, [&] {
            b.store(copies_.at(load.load).first, {b.add(b.mul(slot.round, pitch(load.side)), slot.place)},
                    *value);
          });
          ++value;
        }
      }
      b.effect(Op::Barrier);
    };
    const auto work = [&](Value from, Value last_round, const Values& state) {
      Values next = b.loop(integer(0), last_round, {state.begin(), state.begin() + count},
                           [&](Value round, const Values& carried) {
                             round_ = round;
                             return emit_round(loop, b.add(from, round), carried);
                           });
      b.effect(Op::Barrier);
      return next;
    };
    const auto all = [&] {
      const Value last_batch = b.convert(b.op(Op::Div, span, length), Type::I32);
      const Value last_round = b.convert(b.op(Op::Rem, span, length), Type::I32);
      const bool ends_evenly = last_round.is(batch_ - 1);
      const Values state =
          b.loop(integer(0), b.add(last_batch, ends_evenly ? 0 : -1),
                 with_loads((*this)[loop.start()], first), [&](Value batch, const Values& carried) {
                   publish(carried);
                   const Values ahead = with_loads({}, start_of(b.op(Op::Min, b.add(batch, 1), last_batch)));
                   Values next = work(start_of(batch), integer(batch_ - 1), carried);
                   next.insert(next.end(), ahead.begin(), ahead.end());
                   return next;
                 });
      if (ends_evenly) return Values(state.begin(), state.begin() + count);
      publish(state);
      return work(start_of(last_batch), last_round, state);
    };
    return b.branch(b.op(Op::Le, first, (*this)[loop.last()]), all, [&] { return (*this)[loop.start()]; });
  }

  // The value for another coordinate along `side`, and another counter.
  Value elsewhere(Value value, const ForOp& loop, Side side, Value coordinate, Value counter,
                  std::map<int, Value>& known) {
    if (value == loop.counter()) return counter;
    if (value.is_constant() || (!search_.varies(value) && !outline_.is_within(value.id, loop.inst)))
      return (*this)[value];
    if (known.contains(value.id)) return known[value.id];
    const Inst& inst = *source.definition(value);
    if (inst.op == Op::Position) return coordinate;
    Values operands;
    for (const Value operand : inst.operands)
      operands.push_back(elsewhere(operand, loop, side, coordinate, counter, known));
    return known[value.id] = copy(inst, operands)[0];
  }

  // An element of a batch that this thread loads.
  struct Slot {
    Value round, place, exists;
  };

  std::vector<Slot> slots(const ForOp& loop, const StagedLoad& staged) {
    const bool is_along_rounds =
        Affine::of(source, staged.load->operands.back()).coefficient(loop.counter()) != 0;
    const Value divisor = integer(is_along_rounds ? batch_ : tile_[staged.side]);
    const int count = batch_ * tile_[staged.side];
    std::vector<Slot> all;
    for (int base = 0; base < count; base += threads_) {
      const Value index = b.add(extra(thread), base);
      all.push_back({b.op(is_along_rounds ? Op::Rem : Op::Div, index, divisor),
                     b.op(is_along_rounds ? Op::Div : Op::Rem, index, divisor),
                     b.op(Op::Lt, index, integer(count))});
    }
    return all;
  }

  // Beyond the grid or the loop, it loads their last.
  Value fetch(const ForOp& loop, const StagedLoad& staged, const Slot& slot, Value from) {
    const Value corner = extra(origin, staged.side);
    const Value room = b.sub(b.add(b.size(source.grid[rank_ - 2 + staged.side]), -1), corner);
    const Value rounds_left = b.convert(b.sub((*this)[loop.last()], from), Type::U32);
    const Value round = b.convert(b.op(Op::Min, b.convert(slot.round, Type::U32), rounds_left), Type::I32);
    std::map<int, Value> known;
    return elsewhere(staged.load->result(), loop, staged.side, b.add(corner, b.op(Op::Min, slot.place, room)),
                     b.add(from, round), known);
  }

  Search search_;
  const analysis::Outline outline_{source};
  int rank_;
  int batch_;
  int threads_;
  std::array<int, 2> tile_;
  std::map<std::pair<Type, Side>, std::vector<int>> buffers_;
  std::map<const Inst*, std::pair<int, Side>> copies_;
  Value round_;
};

Kernel for_one_position(const Kernel& kernel, const Choice& choice) {
  Interface interface = kernel;
  const size_t rank = kernel.grid.size();
  interface.grid.insert(interface.grid.end(), {{choice.height * choice.rows},
                                               {choice.width * choice.columns},
                                               kernel.grid[rank - 2],
                                               kernel.grid[rank - 1],
                                               {2},
                                               {choice.width * choice.height}});
  Builder b(interface);
  Stager(kernel, b, choice).emit(kernel.body);
  return lower_borders(b.finish());
}

// The places in the tile of a thread's `count` positions along one side, which `threads` threads share.
Values places_of(Builder& b, Value thread, int threads, int count) {
  const int run = count % longest_run == 0 ? longest_run : count;
  Values places;
  for (int i = 0; i < count; ++i)
    places.push_back(b.add(b.mul(thread, run), i / run * run * threads + i % run));
  return places;
}

}  // namespace

bool has_staged_loads(const Kernel& kernel) {
  return contains(kernel.body, Op::For) && !Search(kernel).loops.empty();
}

Kernel stage_loads(const Kernel& kernel, const Choice& choice) {
  const Kernel one = for_one_position(kernel, choice);
  const int rank = static_cast<int>(kernel.grid.size());
  Interface interface = one;
  interface.grid = kernel.grid;
  interface.grid.push_back({choice.width * choice.height});
  Builder b(interface);
  const Value own = b.leaf(Op::Position, rank);
  const std::array origins{b.mul(b.leaf(Op::Position, rank - 2), choice.height * choice.rows),
                           b.mul(b.leaf(Op::Position, rank - 1), choice.width * choice.columns)};
  const auto room = [&](Side side) {
    return b.sub(b.add(b.size(kernel.grid[rank - 2 + side]), -1), origins[side]);
  };
  std::vector<Values> positions;
  for (const Value down :
       places_of(b, b.op(Op::Div, own, integer(choice.width)), choice.height, choice.rows)) {
    for (const Value across :
         places_of(b, b.op(Op::Rem, own, integer(choice.width)), choice.width, choice.columns)) {
      Values& position = positions.emplace_back();
      for (int d = 0; d < rank - 2; ++d) position.push_back(b.leaf(Op::Position, d));
      const Value is_inside = b.both(b.op(Op::Le, down, room(row)), b.op(Op::Le, across, room(column)));
      position.insert(position.end(),
                      {b.add(origins[row], b.op(Op::Min, down, room(row))),
                       b.add(origins[column], b.op(Op::Min, across, room(column))), down, across,
                       origins[row], origins[column], b.convert(is_inside, Type::I32), own});
    }
  }
  // The first position loads for the thread, and the others take from it what they would read alike.
  const Rewriter* first = nullptr;
  std::map<std::pair<const Inst*, std::pair<int, int64_t>>, Value> read;
  transform::emit_positions(b, one, positions, [&](Rewriter& r, const Inst& inst) {
    first = first ? first : &r;
    if (!is_access(inst.op) || one.buffers[inst.buffer()].space != Space::Shared) return r.copy(inst);
    if (inst.op != Op::Load) return &r == first ? r.copy(inst) : Values{};
    const Value offset = r[inst.operands[0]];
    Value& value = read[{&inst, {offset.id, offset.bits}}];
    return Values{value = value ? value : r.copy(inst)[0]};
  });
  return transform::unroll_loops(b.finish(), choice.unroll / 4);
}

}  // namespace qc::gpu
