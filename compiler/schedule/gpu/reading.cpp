// The interior's test and the builder's sums come out as `6L <= -(long)pos + (long)n`. Where intervals show
// that nothing wraps, such a comparison is one of whole numbers, so its terms may change sides: `pos + 5 <
// n`. The stores of a pixel's channels each have a guard, and come to share one.
#include <algorithm>
#include <map>

#include "compiler/schedule/gpu/group.h"
#include "compiler/schedule/gpu/steps.h"

namespace qc::gpu {
namespace {

using ir::Affine;
using ir::Interval;
using ir::Op;
using ir::Value;

// Deeper sums stay as they are, which bounds the work on long chains.
constexpr int deepest_sum = 6;

// A sum of values that equals `value` without wrapping.
Affine exact_form(const ir::Kernel& kernel, Value value, int depth = 0) {
  Affine whole = Affine::of_unknown(value);
  if (value.is_constant()) return Affine::of_constant(value.bits);
  const ir::Inst* inst = kernel.definition(value);
  if (!inst || depth == deepest_sum || !kernel.values[value.id].name.empty()) return whole;
  const auto form = [&](Value operand) { return exact_form(kernel, operand, depth + 1); };
  const Op op = inst->op;
  if (op == Op::Convert && inst->operands[0].type == Type::I32) return form(inst->operands[0]);
  if (op != Op::Add && op != Op::Sub && op != Op::Neg) return whole;
  const Value x = inst->operands.front(), y = inst->operands.back();
  const Interval range = ir::unwrapped_range(op, std::array{kernel.range(x), kernel.range(y)});
  if (range == Interval{} || !range.within(Interval::of(value.type))) return whole;
  return ir::combine(op == Op::Neg ? 0 : 1, form(x), op == Op::Add ? 1 : -1, form(y)).value_or(whole);
}

bool fits(const ir::Kernel& kernel, const Affine& form, Type type) {
  Interval range{form.constant, form.constant};
  for (const auto& [value, coefficient] : form.terms) {
    const Interval term =
        ir::unwrapped_range(Op::Mul, std::array{kernel.range(value), Interval{coefficient, coefficient}});
    range = ir::unwrapped_range(Op::Add, std::array{range, term});
  }
  return range != Interval{} && range.within(Interval::of(type));
}

Value emit(ir::Builder& b, const Affine& form, Type type) {
  Value total = ir::integer(form.constant, type);
  for (const auto& [value, coefficient] : form.terms)
    total = b.add(total, b.mul(b.convert(value, type), coefficient));
  return total;
}

// x < y or x <= y with nothing subtracted but a constant, in 32 bits if they do.
Value natural_order(ir::Builder& b, Op op, Value x, Value y) {
  const Affine less = exact_form(b.kernel(), x), greater = exact_form(b.kernel(), y);
  const auto subtracts = [](const Affine& form) {
    return std::ranges::any_of(form.terms, [](const Affine::Term& term) { return term.coefficient < 0; });
  };
  const std::optional<Affine> margin = ir::combine(1, greater, -1, less, op == Op::Le);  // It is positive.
  if (!margin || (x.type == Type::I32 && !subtracts(less) && !subtracts(greater))) return {};
  Affine left = Affine::of_constant(0), right = left;
  for (const auto& [value, coefficient] : margin->terms)
    (coefficient < 0 ? left : right).terms.push_back({value, std::abs(coefficient)});
  const bool allows_equal = left.is_constant() || (margin->constant == 1 && !right.is_constant());
  const int64_t constant = margin->constant - allows_equal;
  if (right.is_constant() || (constant > 0 && !left.is_constant())) {
    right.constant = constant;
  } else {
    left.constant = -constant;
  }
  for (const Type type : {Type::I32, x.type}) {
    if (fits(b.kernel(), left, type) && fits(b.kernel(), right, type)) {
      const Value first = emit(b, left, type);
      return b.op(allows_equal ? Op::Le : Op::Lt, first, emit(b, right, type));
    }
  }
  return {};
}

bool is_guard(const ir::Inst& inst) {
  return inst.op == Op::If && inst.results.empty() && ir::IfOp(inst).otherwise().insts.empty();
}

// Guards on one condition, with only arithmetic between them. The last of each run stands for all of it.
using Runs = std::map<const ir::Inst*, std::vector<const ir::Inst*>>;

void find_runs(const ir::Block& block, Runs& runs) {
  const ir::Inst* previous = nullptr;
  for (const auto& inst : block.insts) {
    for (const ir::Block& region : inst->regions) find_runs(region, runs);
    if (ir::is_pure(inst->op)) continue;
    if (is_guard(*inst)) {
      if (previous && previous->operands == inst->operands) runs[inst.get()].swap(runs[previous]);
      runs[inst.get()].push_back(inst.get());
    }
    previous = is_guard(*inst) ? inst.get() : nullptr;
  }
}

void emit_run(ir::Rewriter& r, std::span<const ir::Inst* const> guards) {
  if (guards.empty()) return;
  r.b.location = guards.front()->location;
  r.b.when(r[guards.front()->operands[0]], [&] {
    for (const ir::Inst* guard : guards) r.emit(ir::IfOp(*guard).then());
  });
}

}  // namespace

ir::Kernel turn_for_reading(const ir::Kernel& kernel) {
  ir::Builder b(kernel);
  b.adds_before_subtracting = true;
  Runs runs;
  find_runs(kernel.body, runs);
  rewrite_threads(b, kernel, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (is_guard(inst)) return emit_run(r, runs.at(&inst)), ir::Values{};
    const bool orders_ints = (inst.op == Op::Lt || inst.op == Op::Le) &&
                             (inst.operands[0].type == Type::I32 || inst.operands[0].type == Type::I64);
    const Value turned =
        orders_ints ? natural_order(r.b, inst.op, r[inst.operands[0]], r[inst.operands[1]]) : Value{};
    return turned ? ir::Values{turned} : r.copy(inst);
  });
  return b.finish();
}

}  // namespace qc::gpu
