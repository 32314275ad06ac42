#include "compiler/analysis/counted.h"

#include <algorithm>

#include "compiler/ir/views.h"

namespace qc::analysis {
namespace {

using namespace ir;

constexpr int64_t largest_step = 1 << 20;
constexpr int deepest_choice = 8;

// A round of a loop in which one test has a given answer.
struct Case {
  const Kernel& kernel;
  Value test;
  bool holds;

  // Looks through the choices that the test settles.
  Value resolve(Value value, int depth = deepest_choice) const {
    if (value == test) return boolean(holds);
    const Inst* inst = depth > 0 ? kernel.definition(value) : nullptr;
    if (!inst || inst->operands.empty() || inst->operands.front().type != Type::Bool) return value;
    const Value first = resolve(inst->operands.front(), depth - 1);
    if (!first.is_constant()) return value;
    switch (inst->op) {
      case Op::Not: return boolean(first.is(0));
      case Op::And:
      case Op::Or: return first.is(inst->op == Op::Or) ? first : resolve(inst->operands.back(), depth - 1);
      case Op::Select:
      case Op::If: return resolve(chosen(*inst, value, first.is(1)), depth - 1);
      default: return value;
    }
  }

  bool only_computes(const Block& block) const {
    return std::ranges::all_of(block.insts, [&](const auto& inst) {
      const Value condition = inst->op == Op::If ? resolve(IfOp{*inst}.condition()) : Value{};
      return condition.is_constant() ? only_computes(IfOp{*inst}.side(condition.is(1))) : is_pure(inst->op);
    });
  }

  // What is added to `from` to give `to`, if that is a small constant.
  std::optional<int64_t> gain(Value from, Value to) const {
    const Affine change = difference(kernel, resolve(to), from);
    return change.is_constant() && std::abs(change.constant) < largest_step ? std::optional(change.constant)
                                                                            : std::nullopt;
  }
};

std::optional<CountedWhile> counted_by_test(const Outline& outline, const WhileOp& loop, const Inst& test) {
  const Kernel& kernel = outline.kernel;
  const bool again_when = Case{kernel, test.result(), true}.resolve(loop.again()).is(1);
  const Case goes_on{kernel, test.result(), again_when};
  const Case ends{kernel, test.result(), !again_when};
  if (!goes_on.resolve(loop.again()).is(1) || !ends.resolve(loop.again()).is(0)) return std::nullopt;

  for (size_t i = 0; i < loop.carried().size(); ++i) {
    const Value variable = loop.carried()[i];
    const int64_t step = variable.type == Type::I32 ? goes_on.gain(variable, loop.next()[i]).value_or(0) : 0;
    if (step == 0) continue;
    // The loop goes on while the first of these is below the second.
    const Value below = test.operands[!again_when];
    const Value above = test.operands[again_when];
    const Value limit = step > 0 ? above : below;
    const std::optional<int64_t> offset = goes_on.gain(variable, step > 0 ? below : above);
    const bool tests_last = ends.gain(variable, loop.next()[i]) == step;
    if (!offset || outline.is_within(limit.id, loop.inst) || !(tests_last || ends.only_computes(loop.body())))
      continue;
    const bool is_strict = again_when == (test.op == Op::Lt);
    return CountedWhile{
        i, step, test.result(), again_when, *offset + (step > 0 ? is_strict : -is_strict), limit, tests_last};
  }
  return std::nullopt;
}

}  // namespace

std::optional<CountedWhile> as_counted(const Outline& outline, const Inst& loop) {
  if (loop.op != Op::While) return std::nullopt;
  for (const auto& inst : WhileOp(loop).body().insts) {
    if ((inst->op != Op::Lt && inst->op != Op::Le) || inst->operands.front().type != Type::I32) continue;
    if (auto counted = counted_by_test(outline, WhileOp(loop), *inst)) return counted;
  }
  return std::nullopt;
}

bool cannot_wrap(Bounds& bounds, const Inst& loop, const CountedWhile& counted) {
  const Interval start = bounds.interval(WhileOp(loop).start()[counted.variable]);
  const Interval limit = bounds.interval(counted.limit);
  const int64_t most = Interval::of(Type::I32).high - 4 * largest_step;
  return hull(start, limit).within(-most, most) &&
         unwrapped_range(Op::Sub, std::array{limit, start}).within(-most, most);
}

}  // namespace qc::analysis
