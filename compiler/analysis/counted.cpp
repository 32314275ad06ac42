#include "compiler/analysis/counted.h"

#include <algorithm>
#include <cmath>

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

  // What is added to `from` to give `to`, if that is a small whole constant.
  std::optional<int64_t> gain(Value from, Value to) const {
    to = resolve(to);
    std::optional<double> change;
    if (!is_float(from.type)) {
      if (const Affine form = difference(kernel, to, from); form.is_constant()) change = form.constant;
    } else if (const Inst* sum = kernel.definition(to); to == from) {
      change = 0;
    } else if (sum && (sum->op == Op::Add || sum->op == Op::Sub) && sum->operands[0] == from &&
               sum->operands[1].is_constant()) {
      change = sum->operands[1].number().real * (sum->op == Op::Add ? 1 : -1);
    }
    const bool is_small = change && std::abs(*change) < largest_step && *change == std::trunc(*change);
    return is_small ? std::optional(static_cast<int64_t>(*change)) : std::nullopt;
  }
};

std::optional<CountedWhile> counted_by_test(const Outline& outline, const WhileOp& loop, const Inst& test) {
  const Kernel& kernel = outline.kernel;
  const bool again_when = Case{kernel, test.result(), true}.resolve(loop.again()).is(1);
  const Case goes_on{kernel, test.result(), again_when};
  const Case ends{kernel, test.result(), !again_when};
  if (!goes_on.resolve(loop.again()).is(1) || !ends.resolve(loop.again()).is(0)) return std::nullopt;

  const bool must_hit = test.op == Op::Eq || test.op == Op::Ne;
  if (must_hit && again_when != (test.op == Op::Ne)) return std::nullopt;
  const bool is_first_fixed = !outline.is_within(test.operands[0].id, loop.inst);
  const Value limit = test.operands[!is_first_fixed];
  if (outline.is_within(limit.id, loop.inst)) return std::nullopt;

  for (size_t i = 0; i < loop.carried().size(); ++i) {
    const Value variable = loop.carried()[i];
    if (variable.type != limit.type) continue;
    const int64_t step = goes_on.gain(variable, loop.next()[i]).value_or(0);
    const std::optional<int64_t> offset = goes_on.gain(variable, test.operands[is_first_fixed]);
    const bool nears_limit =
        must_hit ? std::abs(step) == 1 : step != 0 && (step > 0) == (again_when != is_first_fixed);
    const bool tests_last = ends.gain(variable, loop.next()[i]) == step;
    if (!offset || !nears_limit || !(tests_last || ends.only_computes(loop.body()))) continue;
    const bool is_strict = must_hit || again_when == (test.op == Op::Lt);
    return CountedWhile{
        i,     step,       test.result(), again_when, *offset + (step > 0 ? is_strict : -is_strict),
        limit, tests_last, must_hit};
  }
  return std::nullopt;
}

}  // namespace

std::optional<CountedWhile> as_counted(const Outline& outline, const Inst& loop) {
  if (loop.op != Op::While) return std::nullopt;
  for (const auto& inst : WhileOp(loop).body().insts) {
    if (!is_comparison(inst->op)) continue;
    if (const Type type = inst->operands.front().type; type != Type::I32 && !is_float(type)) continue;
    if (auto counted = counted_by_test(outline, WhileOp(loop), *inst)) return counted;
  }
  return std::nullopt;
}

bool cannot_wrap(Bounds& bounds, const Inst& loop, const CountedWhile& counted) {
  const Value variable = WhileOp(loop).start()[counted.variable];
  const std::optional<Affine> start = bounds.affine(variable);
  const std::optional<Affine> limit = bounds.affine(counted.limit);
  const int64_t direction = counted.step > 0 ? 1 : -1;
  const std::optional<Affine> distance =
      start && limit ? combine(direction, *limit, -direction, *start, -direction * counted.offset)
                     : std::nullopt;
  if (!start || !limit || !distance) return false;
  // A count that starts at -0 would start at 0 as an int.
  const bool may_be_minus_zero = is_float(variable.type) && Interval{0, 0}.within(bounds.interval(*start)) &&
                                 variable != real(0, variable.type) &&
                                 !bounds.kernel.definition(variable, Op::Convert);
  const int64_t most =
      (variable.type == Type::F32 ? 1 << 24 : Interval::of(Type::I32).high) - 4 * largest_step;
  return !may_be_minus_zero && hull(bounds.interval(*start), bounds.interval(*limit)).within(-most, most) &&
         bounds.interval(*distance).within(counted.must_hit ? -1 : -most, most);
}

}  // namespace qc::analysis
