// Ranges, and the vectors that turn out to be ranges: `ks` after `ks = -3..3`, or `p + 2 * ks`.
#include "compiler/lower/lowering.h"
#include "compiler/lower/mixed.h"
#include "compiler/support/shapes.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;
using Kind = Symbol::Kind;

}  // namespace

Symbol Arrays::as_range(Symbol symbol) {
  if (!symbol.is(Kind::Array) || symbol.input < 0 || symbol.type != Type::I32 || symbol.small_type ||
      symbol.dimensions != std::vector{0} || inputs_.facts(symbol.input).step == 0 || !deferral.is_allowed())
    return symbol;
  deferral.note_use();
  const Run run{inputs_.first_of_range(symbol.input), inputs_.facts(symbol.input).step};
  const Recipe item = [this, run](const Values& at) { return Element::of(run.item(b, at[0])); };
  Symbol range = deferred({settled_extents(symbol), item}, Type::I32);
  range.keeps_type = symbol.keeps_type;
  return range;
}

std::optional<Run> Arrays::as_run(Value count, const std::function<Value(Value)>& item, bool is_listed) {
  if (count.is(0)) return std::nullopt;
  Run run{item(ir::integer(0)), 0, count};
  if (count.is(1)) return run;
  if (run.first.type != Type::I32) return std::nullopt;
  const Value step = b.sub(item(ir::integer(1)), run.first);
  if (!step.is_constant() || step.is(0)) return std::nullopt;
  run.step = step.bits;
  // The builder gives equal sums one value.
  bool holds = true;
  const auto compare = [&](Value k) { holds = holds && item(k) == run.item(b, k); };
  for (int64_t k = 2; is_listed && k < count.bits; ++k) compare(ir::integer(k));
  if (!is_listed) try_out([&] { compare(b.argument(Type::I32, {0, b.kernel().range(count).high})); });
  return holds ? std::optional(run) : std::nullopt;
}

std::optional<Run> Arrays::as_run(const Symbol& list) {
  const bool is_known =
      list.is(Kind::Vector) ? !list.is_mixed() : list.is(Kind::Formula) && list.formula->reads.empty();
  if (!is_known || list.rank() != 1 || list.type != Type::I32) return std::nullopt;
  const Formula items = formula_of(list, false);
  return as_run(
      items.extents[0], [&](Value k) { return items.recipe({k}).real; }, list.is(Kind::Vector));
}

Lowering::Progression Lowering::progression(const ast::Expr& range) {
  const auto part = [&](int i) { return number(evaluate(*range.operands[i]), "each part of a range"); };
  const Element first = part(0);
  const Element step = range.operands.size() > 2 ? part(2) : Element::of(ir::integer(1));
  const Element last = part(1);
  b.when(b.op(Op::Not, truth(b, step)), [&] { arrays.fault({"the step of a range cannot be 0"}); });
  std::array parts{first, step, last};
  if (is_host_ && may_have_three_types(parts)) fail("its range has three types, depending on the path");
  for (Element& part : parts) {
    part = without_truth_values(b, part);
    if (part.is_mixed()) part.narrow_type = common_type(part.narrow_type, Type::I32);
  }
  unify(b, parts, range_type(std::array{first.type, step.type, last.type}));
  return {parts[0], parts[1], parts[2]};
}

int64_t Lowering::fixed_length(const Progression& range) {
  // Splits off what is known at launch, so that e..e+n has a length whatever e is.
  const auto split = [&](Value value) {
    Value offset = ir::zero(value.type);
    for (const ir::Inst* sum; !inputs.is_known_at_launch(value);) {
      sum = b.kernel().definition(value);
      if (!sum || (sum->op != Op::Add && sum->op != Op::Sub) || !inputs.is_known_at_launch(sum->operands[1]))
        break;
      offset = b.op(sum->op, offset, sum->operands[1]);
      value = sum->operands[0];
    }
    return std::pair{value, offset};
  };
  Value first = range.first.real;
  Value last = range.last.real;
  const auto [first_base, first_offset] = split(first);
  const auto [last_base, last_offset] = split(last);
  if (first_base == last_base && !inputs.is_known_at_launch(first)) {
    first = first_offset;
    last = last_offset;
  } else if (!inputs.is_known_at_launch(first)) {
    last = b.sub(last, first);
    first = ir::zero(first.type);
  }
  return inputs
      .require(range_length(b, Element::of(first), range.step.as_wide(), Element::of(last)),
               "the length of a range")
      .integer;
}

Value Lowering::length(Progression& range) {
  constexpr int64_t most = std::numeric_limits<int32_t>::max();
  const bool is_plain = range.first.type == Type::I32 && !range.first.is_mixed();
  if (is_plain && inputs.is_known_at_launch(range.step.real))
    range.step = Element::of(inputs.require(range.step.real, "the step of a range"));
  const Value step = range.step.real;
  const auto as_fixed = [&] {
    const int64_t count = fixed_length(range);
    if (count > most) fail("{} elements are too many for one position", count);
    return ir::integer(count);
  };
  if (!is_plain || !step.is_constant() || step.is(0) || step.bits < -most) return as_fixed();

  const auto distance_as = [&](Type type) {
    return b.mul(b.sub(b.convert(range.last.real, type), b.convert(range.first.real, type)),
                 step.bits > 0 ? 1 : -1);
  };
  const int64_t stride = std::abs(step.bits);
  const Value distance = distance_as(Type::I32);
  const Value wraps_up = b.op(Op::Lt, ir::integer(most - stride, Type::I64), distance_as(Type::I64));
  const Value wraps_down = b.op(Op::Lt, distance_as(Type::I64), ir::integer(-most, Type::I64));
  const Value wraps = b.op(Op::Or, wraps_up, wraps_down);
  if (inputs.at_launch(wraps).value_or(Number{}).is_true() ||
      (!arrays.has_open_extents() && !inputs.is_known_at_launch(distance)))
    return as_fixed();
  // The slice e..e+n has its length whatever e is.
  if (!inputs.is_known_at_launch(distance) || (!distance.is_constant() && inputs.is_known_at_launch(wraps)))
    arrays.doubt(wraps);
  return arrays.settled(b.op(Op::Div, b.add(distance, stride), ir::integer(stride)),
                        threshold::items_unrolled());
}

Element Lowering::item(const Progression& range, Value offset) {
  if (offset.is(0)) return range.first;
  Element steps = range.first;
  steps.real = b.convert(offset, range.first.type);
  if (steps.is_mixed()) steps.narrow = b.convert(offset, steps.narrow_type);
  const Element distance = apply(b, Fn::Mul, std::array{steps, range.step}, scalar_);
  return apply(b, Fn::Add, std::array{range.first, distance}, scalar_);
}

Symbol Lowering::range_value(const ast::Expr& expr) {
  Progression range = progression(expr);
  const Value count = length(range);
  Formula items{{count}, [this, range](const Values& at) { return item(range, at[0]); }};
  return range.first.is_mixed() ? arrays.computed(items, scalar_)
                                : arrays.deferred(std::move(items), range.first.type);
}

Lowering::Items Lowering::items_of(const Symbol& given) {
  if (given.is(Symbol::Kind::Instances)) return instances_in(given);
  const Symbol list = arrays.as_range(arrays.certain(given));
  if (const std::optional<Run> run = arrays.as_run(list)) {
    return {{ir::integer(0), b.add(run->count, -1)},
            [this, run = *run](Value counter) { return Symbol::of(run.item(b, counter)); }};
  }
  const Shape shape = arrays.fixed_shape(list);
  if (!arrays.with_rank(list, 1))
    fail("a loop in a kernel runs over a range or a vector, not {}", list.description());
  // The items are taken once, whatever the body does to the array.
  const Symbol copy =
      arrays.in_memory(arrays.computed(arrays.reshaped(arrays.formula_of(list), {shape.count()}), list.type));
  return {{ir::integer(0), ir::integer(shape.count() - 1)},
          [this, copy](Value counter) { return Symbol::of(arrays.item(copy, counter)); }};
}

}  // namespace qc::lower
