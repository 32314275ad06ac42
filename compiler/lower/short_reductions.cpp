#include "compiler/lower/short_reductions.h"

#include "compiler/lower/reductions.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;

// The sum of this many 16-bit items fits an int.
constexpr int64_t most_narrow_terms = 1 << 15;

// A value is the recipe for its items, so nothing is stored between the steps.
class ItemAlgebra : public Algebra {
 public:
  ItemAlgebra(ir::Builder& builder, Arrays& arrays, ir::Values extents, bool is_unrolled, Type scalar)
      : b(builder),
        arrays_(arrays),
        extents_(std::move(extents)),
        is_unrolled_(is_unrolled),
        scalar_(scalar) {}

  Value items(Type type, Recipe recipe) {
    recipes_.push_back(std::move(recipe));
    return {static_cast<int>(recipes_.size()) - 1, type};
  }
  Element element(Value value) const { return element(value, ir::Values(extents_.size(), ir::integer(0))); }

  Value number(const Number& number) override { return of(Element::of(number)); }

  Value count() override {
    ir::Value product = ir::integer(1, Type::I64);
    for (const ir::Value& extent : extents_)
      product = b.mul(product, b.convert(b.op(Op::Max, extent, ir::integer(0)), Type::I64));
    if (product.is_constant()) return number(Number::of_count(product.bits));
    arrays_.doubt(b.op(Op::Lt, ir::integer(ir::Interval::of(Type::I32).high, Type::I64), product));
    return of(Element::of(b.convert(product, Type::I32)));
  }

  int64_t most_items() const override {
    return has_at_most(extents_, ir::Interval::of(Type::I32).high) ? arrays_.fixed(extents_).count()
                                                                   : ir::Interval::of(Type::I32).high;
  }

  Value apply(Fn fn, std::span<const Value> operands) override {
    std::vector<Type> types;
    for (const Value& operand : operands) types.push_back(operand.type);
    const Value result =
        items(result_type(fn, types, scalar_),
              [this, fn, own = std::vector(operands.begin(), operands.end())](const ir::Values& at) {
                std::vector<Element> elements(own.size());
                for (size_t i = 0; i < own.size(); ++i) elements[i] = element(own[i], at);
                return lower::apply(b, fn, elements, scalar_);
              });
    if (fn == Fn::WrapToInt64 && types[0] < Type::I32) widened_.emplace(result.id, operands[0]);
    return result;
  }

  Value fold(Fn fn, Value values) override {
    if (fn == Fn::Add && widened_.contains(values.id) && most_items() <= most_narrow_terms)
      return apply(Fn::WrapToInt64,
                   std::array{fold(fn, apply(Fn::ToInt, std::array{widened_.at(values.id)}))});
    const bool picks = fn == Fn::Min || fn == Fn::Max;
    const Element start = picks && is_unrolled_ && most_items() > 0
                              ? element(values)
                              : Element::of(fold_start(fn, values.type));
    const Formula formula{extents_, [&](const ir::Values& at) { return element(values, at); }};
    const Element result = arrays_.fold(fn, start, formula, values.type, is_unrolled_);
    return of(picks ? convert(b, result, values.type) : result);
  }

  bool is_never_negative(Value values) override {
    bool holds = !is_complex(values.type);
    const auto examine = [&](const ir::Values& at) {
      const ir::Inst* inst = b.kernel().definition(element(values, at).real);
      const bool is_square = inst && inst->op == Op::Mul && inst->operands.front() == inst->operands.back();
      holds = holds && (is_square || (inst && (inst->op == Op::Abs || inst->op == Op::Exp)));
    };
    arrays_.try_out([&] { arrays_.each(extents_, is_unrolled_, examine); });
    return holds;
  }

  Value unless(Value holds, Value usual, const std::function<Value()>& rare) override {
    const Element plain = element(usual);
    const ir::Values chosen = b.branch(
        truth(b, element(holds)), [&] { return parts(plain); },
        [&] { return parts(convert(b, element(rare()), plain.type)); });
    return of({plain.type, chosen[0], plain.imag ? chosen[1] : ir::Value{}});
  }

 private:
  Element element(Value value, const ir::Values& at) const { return recipes_[value.id](at); }
  Value of(const Element& fixed) {
    return items(fixed.type, [fixed](const ir::Values&) { return fixed; });
  }

  ir::Builder& b;
  Arrays& arrays_;
  ir::Values extents_;
  bool is_unrolled_;
  Type scalar_;
  std::vector<Recipe> recipes_;
  std::map<int, Value> widened_;  // For int64 items that were 8 or 16 bits, those.
};

}  // namespace

Element reduce_items(ir::Builder& b, Arrays& arrays, Reduction reduction, const Symbol& symbol, Type scalar) {
  // A window's loops are better for having constant bounds.
  ir::Values extents = arrays.settled_extents(symbol);
  for (ir::Value& extent : extents) extent = arrays.settled(extent, threshold::pinned_rounds());
  if (reduction == Reduction::Min || reduction == Reduction::Max) {
    for (const ir::Value& extent : extents) arrays.doubt(b.op(Op::Lt, extent, ir::integer(1)));
  }
  const bool is_unrolled = arrays.unrolls(extents) ||
                           (!symbol.items.empty() && has_at_most(extents, threshold::items_in_registers()));
  Recipe recipe = arrays.formula_of(symbol, !is_unrolled).recipe;
  // Unrolled code would read an item again for each use, as no load is shared while a kernel is lowered.
  const Symbol loaded =
      is_unrolled && symbol.items.empty() ? arrays.computed({extents, recipe}, symbol.type) : Symbol{};
  if (loaded.has_elements()) recipe = arrays.formula_of(loaded, false).recipe;
  ItemAlgebra algebra(b, arrays, extents, is_unrolled, scalar);
  return algebra.element(reduce(algebra, reduction, algebra.items(symbol.type, std::move(recipe)), scalar));
}

}  // namespace qc::lower
