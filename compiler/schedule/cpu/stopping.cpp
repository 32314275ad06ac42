#include "compiler/schedule/cpu/stopping.h"

#include "compiler/ir/views.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

void exit_when(Builder& b, Value condition) {
  b.when(condition, [&] { b.effect(Op::Fault, 0, {integer(no_failure, Type::I64)}); });
}

}  // namespace

Stopper Stopper::add_to(Kernel& flat, const Kernel& source) {
  // In order, a Fault ends the kernel by itself.
  const bool is_parallel = !flat.ordered && !flat.grid.empty();
  if (!contains(flat.body, Op::Print) && !(is_parallel && contains(flat.body, Op::Fault))) return {};
  flat.buffers.push_back({"first_failure", Type::I64, {{1}}});
  return {static_cast<int>(flat.buffers.size()) - 1, transform::relies_on_values(source)};
}

void Stopper::exit_if_failed(Builder& b, Value floor) const {
  if (*this) exit_when(b, b.op(Op::Le, transform::fresh_read(b, buffer), floor));
}

Values Stopper::watch(Rewriter& r, const Inst& loop, Value rank, Value floor) const {
  Builder& b = r.b;
  return transform::watch_loop(r, loop, [&](Value again, Value) {
    const Value failure = transform::fresh_read(b, buffer);
    const auto is_needed = [&] {
      exit_when(b, b.op(Op::Le, failure, floor));
      // Lanes leave together, so that a loop which they take alike stays so.
      const Value is_lost = b.op(spares_others ? Op::Eq : Op::Le, failure, rank);
      return Values{b.op(Op::Not, b.op(Op::AllAgree, b.op(Op::Or, is_lost, b.op(Op::Not, again))))};
    };
    const Value has_failed = b.op(Op::Ne, failure, integer(no_failure, Type::I64));
    return b.both(again, b.branch(has_failed, is_needed, [] { return Values{boolean(true)}; })[0]);
  });
}

Kernel Stopper::watch_all(const Kernel& kernel) const {
  Builder b(kernel);
  Values position, corner;
  for (int d = 0; d < std::ssize(kernel.grid); ++d) {
    position.push_back(b.leaf(Op::Position, d));
    corner.push_back(kernel.block.empty() ? position.back()
                                          : b.sub(position.back(), b.leaf(Op::BlockPosition, d)));
  }
  const Value rank = transform::rank_of(b, position);
  const Value floor = transform::rank_of(b, corner);
  exit_if_failed(b, floor);
  rewrite_into(b, kernel, [&](Rewriter& r, const Inst& inst) {
    if (inst.op == Op::Barrier) exit_if_failed(b, floor);
    // The positions of a block cannot leave one by one where they wait for each other.
    const bool is_watched =
        transform::is_long_loop(kernel, inst) && !contains(LoopOp{inst}.body(), Op::Barrier);
    return is_watched ? watch(r, inst, rank, floor) : r.copy(inst);
  });
  return b.finish();
}

}  // namespace qc::schedule::cpu
