// A loop is long if its rounds, times those of the loops inside it, may pass a threshold. Looking for a
// failure in each round would slow it down, so the look is due once in a period, which is shorter the more
// work a round holds. A While counts its rounds for that. A For becomes a While around a For of one period,
// and that inner loop stays as plain as it was for the vectoriser and the device's compiler.
#include "compiler/transform/watch.h"

#include <algorithm>

#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"

namespace qc::transform {
namespace {

using namespace ir;

constexpr double guessed_rounds = 64;

// Nothing for a loop that may run long by its own count.
std::optional<double> most_rounds(const Kernel& kernel, const Inst& loop) {
  if (loop.op == Op::While) return std::nullopt;
  const double rounds = static_cast<double>(kernel.range(ForOp(loop).last()).high) -
                        static_cast<double>(kernel.range(ForOp(loop).first()).low) + 1;
  return rounds < threshold::unwatched_rounds() ? std::optional(rounds) : std::nullopt;
}

bool is_loop(const Inst& inst) { return inst.op == Op::For || inst.op == Op::While; }

// Of the busiest innermost loop, in one run of the block.
double inner_rounds(const Kernel& kernel, const Block& block) {
  double most = 1;
  for (const auto& inst : block.insts) {
    const double own = is_loop(*inst) ? most_rounds(kernel, *inst).value_or(guessed_rounds) : 1;
    for (const Block& region : inst->regions) most = std::max(most, own * inner_rounds(kernel, region));
  }
  return most;
}

bool may_stray(const Kernel& kernel, const Inst& access) {
  if (access.access.mode != Boundary::Unchecked || AccessOp{kernel, access}.is_inside()) return false;
  const auto is_inside = [&](Value index, const Size& extent) {
    return index.is_constant() || (extent.is_constant() && kernel.range(index).within(0, extent.factor - 1));
  };
  return !std::ranges::equal(kernel.indices(access), kernel.buffers[access.buffer()].extents, is_inside);
}

Values watch_while(Rewriter& r, const WhileOp& loop, int64_t period, const GoesOn& goes_on) {
  Builder& b = r.b;
  Values start = r[loop.start()];
  start.push_back(zero(Type::U32));
  Values results = b.repeat(start, [&](Values carried) {
    const Value round = b.name(b.add(carried.back(), 1), "round");
    carried.pop_back();
    Values next = r.emit(loop.body(), carried);
    const Value phase = b.op(Op::And, round, integer(period - 1, Type::U32));
    next[0] = goes_on(next[0], b.op(Op::Eq, phase, zero(Type::U32)));
    next.push_back(round);
    return next;
  });
  results.pop_back();
  return results;
}

Values watch_for(Rewriter& r, const ForOp& loop, int64_t period, const GoesOn& goes_on) {
  Builder& b = r.b;
  const Value first = r[loop.first()];
  const Value last = r[loop.last()];
  Values start = r[loop.start()];
  start.insert(start.begin(), first);
  const Value latest_whole = integer(Interval::of(last.type).high - period + 1, last.type);
  const Values results = b.repeat(start, [&](const Values& carried) {
    // The Max changes nothing, but it keeps what is known of the counter's range.
    const Value from = b.name(b.op(Op::Max, carried[0], first), "from");
    const Value to = b.name(b.op(Op::Min, b.add(b.op(Op::Min, from, latest_whole), period - 1), last), "to");
    Values next =
        b.loop(from, to, {carried.begin() + 1, carried.end()},
               [&](Value counter, const Values& values) { return r.emit_round(loop, counter, values); });
    next.insert(next.begin(), {goes_on(b.op(Op::Lt, to, last), boolean(true)), b.add(to, 1)});
    return next;
  });
  return {results.begin() + 1, results.end()};
}

}  // namespace

Value fresh_read(Builder& b, int buffer, Value offset) {
  const Value nothing = zero(b.kernel().buffers[buffer].type);
  return b.append({.op = Op::Update,
                   .operands = {offset, nothing},
                   .index = buffer,
                   .combine = Op::Or,
                   .access = Builder::flat},
                  {nothing})[0];
}

bool is_fresh_read(const Inst& inst) {
  return inst.op == Op::Update && !inst.results.empty() && inst.combine == Op::Or &&
         inst.operands.back().is(0);
}

Value rank_of(Builder& b, const Values& position) {
  Value rank = zero(Type::I64);
  for (size_t d = 0; d < position.size(); ++d)
    rank = b.add(b.mul(rank, b.size(b.kernel().grid[d], Type::I64)), b.convert(position[d], Type::I64));
  return rank;
}

bool is_long_loop(const Kernel& kernel, const Inst& inst) {
  if (!is_loop(inst)) return false;
  const std::optional<double> rounds = most_rounds(kernel, inst);
  return !rounds || *rounds * inner_rounds(kernel, LoopOp{inst}.body()) >= threshold::unwatched_rounds();
}

bool has_long_loop(const Kernel& kernel) {
  return contains(kernel.body, [&](const Inst& inst) { return is_long_loop(kernel, inst); });
}

bool relies_on_values(const Kernel& kernel) {
  return contains(kernel.body, [&](const Inst& inst) {
    return inst.op == Op::Barrier || (is_access(inst.op) && may_stray(kernel, inst));
  });
}

Values watch_loop(Rewriter& r, const Inst& loop, const GoesOn& goes_on) {
  const double rounds = threshold::unwatched_rounds() / inner_rounds(r.source, LoopOp{loop}.body());
  const auto period = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max(rounds, 1.0))));
  return loop.op == Op::For ? watch_for(r, ForOp(loop), period, goes_on)
                            : watch_while(r, WhileOp(loop), period, goes_on);
}

}  // namespace qc::transform
