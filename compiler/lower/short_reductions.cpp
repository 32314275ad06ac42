#include "compiler/lower/short_reductions.h"

#include "compiler/lower/reductions.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;

// A value is the recipe for its item at an offset, so nothing is stored between the steps.
class ItemAlgebra : public Algebra {
 public:
  ItemAlgebra(ir::Builder& builder, Arrays& arrays, int64_t count, Type scalar)
      : b(builder), arrays_(arrays), count_(count), scalar_(scalar) {}

  Value items(Type type, Arrays::Maker make) {
    makers_.push_back(std::move(make));
    return {static_cast<int>(makers_.size()) - 1, type};
  }
  Element element(Value value, ir::Value offset = ir::integer(0)) const { return makers_[value.id](offset); }

  Value number(const Number& number) override { return of(Element::of(number)); }
  Value count() override { return number(Number::of_count(count_)); }
  int64_t most_items() const override { return count_; }

  Value apply(Fn fn, std::span<const Value> operands) override {
    std::vector<Type> types;
    for (const Value& operand : operands) types.push_back(operand.type);
    return items(result_type(fn, types, scalar_),
                 [this, fn, own = std::vector(operands.begin(), operands.end())](ir::Value offset) {
                   std::vector<Element> elements(own.size());
                   for (size_t i = 0; i < own.size(); ++i) elements[i] = element(own[i], offset);
                   return lower::apply(b, fn, elements, scalar_);
                 });
  }

  Value fold(Fn fn, Value values) override {
    const bool picks = (fn == Fn::Min || fn == Fn::Max) && count_ > 0;
    const Element start = picks ? element(values) : Element::of(fold_start(fn, values.type));
    const Element result = arrays_.fold(fn, start, count_, [&](ir::Value at) { return element(values, at); });
    return of(picks ? convert(b, result, values.type) : result);
  }

  bool is_never_negative(Value values) override {
    if (count_ > threshold::items_in_registers() || is_complex(values.type)) return false;
    for (int64_t i = 0; i < count_; ++i) {
      const ir::Inst* inst = b.kernel().definition(element(values, ir::integer(i)).real);
      const bool is_square = inst && inst->op == Op::Mul && inst->operands[0] == inst->operands[1];
      if (!is_square && !(inst && (inst->op == Op::Abs || inst->op == Op::Exp))) return false;
    }
    return true;
  }

  Value unless(Value holds, Value usual, const std::function<Value()>& rare) override {
    const Element plain = element(usual);
    const auto parts = [](const Element& e) {
      return e.imag ? ir::Values{e.real, e.imag} : ir::Values{e.real};
    };
    const ir::Values chosen = b.branch(
        truth(b, element(holds)), [&] { return parts(plain); },
        [&] { return parts(convert(b, element(rare()), plain.type)); });
    return of({plain.type, chosen[0], plain.imag ? chosen[1] : ir::Value{}});
  }

 private:
  Value of(const Element& fixed) {
    return items(fixed.type, [fixed](ir::Value) { return fixed; });
  }

  ir::Builder& b;
  Arrays& arrays_;
  int64_t count_;
  Type scalar_;
  std::vector<Arrays::Maker> makers_;
};

}  // namespace

Element reduce_items(ir::Builder& b, Arrays& arrays, Reduction reduction, Type type, int64_t count,
                     const Arrays::Maker& item, Type scalar) {
  ItemAlgebra algebra(b, arrays, count, scalar);
  return algebra.element(reduce(algebra, reduction, algebra.items(type, item), scalar));
}

}  // namespace qc::lower
