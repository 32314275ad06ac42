#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/transform/unroll.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

// Only a short body has much to gain, and the result holds it twice.
constexpr int64_t longest_rotated_body = 100;
// Unrolling a body smaller than this saves much and risks little.
constexpr int64_t smallest_rolled_body = 24;

// Emits a loop's body with its condition taken as given.
class Assuming : public ir::Rewriter {
 public:
  Assuming(const ir::Rewriter& outer, Value condition, bool holds)
      : Rewriter(outer), condition_(condition), holds_(holds) {}

 private:
  Values rewrite(const ir::Inst& inst) override {
    return inst.result() == condition_ ? Values{ir::boolean(holds_)} : copy(inst);
  }

  Value condition_;
  bool holds_;
};

// A `while` is lowered with its test first and its body selected by the test.
bool is_rotatable(const ir::Kernel& kernel, const ir::Inst& loop) {
  const ir::Block& body = ir::WhileOp(loop).body();
  const auto is_selected = [&](const ir::Inst& inst) {
    return inst.op == Op::Select && inst.operands[0] == ir::WhileOp(loop).again();
  };
  return transform::code_size(body) <= longest_rotated_body && ir::contains(body, is_selected) &&
         ir::contains(
             body,
             [&](const ir::Inst& inst) { return &inst == kernel.definition(ir::WhileOp(loop).again()); }) &&
         !ir::contains(body, [](const ir::Inst& inst) { return !ir::is_pure(inst.op); });
}

Values rotate(ir::Rewriter& r, const ir::Inst& loop) {
  const ir::Block& body = ir::WhileOp(loop).body();
  const auto test = [&](const Values& state) { return ir::Rewriter(r).emit(body, state)[0]; };
  const auto step = [&](const Values& state, bool holds) {
    const Values yields = Assuming(r, ir::WhileOp(loop).again(), holds).emit(body, state);
    return Values(yields.begin() + 1, yields.end());
  };
  const Values start = r[loop.operands];
  const auto rounds = [&] {
    r.b.location = loop.location;
    return r.b.repeat(start, [&](const Values& state) {
      Values next = step(state, true);
      next.insert(next.begin(), test(next));
      return next;
    });
  };
  const Value runs = test(start);
  r.b.location = loop.location;
  return step(r.b.branch(runs, rounds, [&] { return Values(start); }), false);
}

}  // namespace

ir::Kernel rotate_loops(const ir::Kernel& kernel) {
  return ir::rewrite(kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    return inst.op == Op::While && is_rotatable(kernel, inst) ? rotate(r, inst) : r.copy(inst);
  });
}

void keep_loops_rolled(LaunchPlan& plan) {
  ir::walk(plan.kernel.body, [&](const ir::Inst& inst) {
    if (inst.op == Op::For && transform::code_size(ir::ForOp(inst).body()) >= smallest_rolled_body)
      plan.rolled_loops.insert(&inst);
  });
}

}  // namespace qc::gpu
