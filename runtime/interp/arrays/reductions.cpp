#include "runtime/interp/arrays/reductions.h"

#include <algorithm>

#include "compiler/lower/reductions.h"
#include "runtime/builtins/run_length.h"
#include "runtime/interp/numbers.h"

namespace qc::interp {
namespace {

class TermAlgebra : public lower::Algebra {
 public:
  TermAlgebra(Context& context, ArrayEvaluator& arrays, Location location)
      : context_(context), arrays_(arrays), location_(location), scalar_(context.options().scalar) {
    terms_.reserve(usual_values);
  }

  const Term& run(Reduction reduction, Term items) {
    shape_ = items.shape();
    type_ = items.type;
    return term(lower::reduce(*this, reduction, add(std::move(items)), scalar_));
  }

  Value number(const Number& number) override { return add(Term::of(number)); }

  Value apply(Fn fn, std::span<const Value> operands) override {
    if (std::ranges::all_of(operands,
                            [&](Value value) { return term(value).kind == Term::Kind::Constant; })) {
      std::array<Number, 3> numbers;
      std::ranges::transform(operands, numbers.begin(), [&](Value value) { return term(value).number; });
      return number(evaluate(fn, std::span(numbers).first(operands.size()), scalar_));
    }
    std::vector<Term> terms;
    terms.reserve(operands.size());
    for (const Value& operand : operands) terms.push_back(term(operand));
    return add(Term::apply(fn, std::move(terms), scalar_));
  }

  Value unless(Value holds, Value usual, const std::function<Value()>& rare) override {
    if (term(holds).kind == Term::Kind::Constant) return term(holds).number.is_true() ? usual : rare();
    if (arrays_.fold(Fn::And, term(holds), nullptr, {}).is_true()) return usual;
    return apply(Fn::Select, std::array{holds, usual, rare()});
  }

 protected:
  Value add(Term added) {
    terms_.push_back(std::move(added));
    return {static_cast<int>(terms_.size()) - 1, terms_.back().type};
  }
  const Term& term(Value value) const { return terms_[value.id]; }

  Context& context_;
  ArrayEvaluator& arrays_;
  Location location_;
  Type scalar_;
  Shape shape_;
  Type type_ = Type::F32;

 private:
  static constexpr size_t usual_values = 4;
  std::vector<Term> terms_;
};

class WholeAlgebra : public TermAlgebra {
 public:
  WholeAlgebra(Context& context, ArrayEvaluator& arrays, const Term* mask, Location location)
      : TermAlgebra(context, arrays, location), mask_(mask) {}

  Value fold(Fn fn, Value items) override { return number(arrays_.fold(fn, term(items), mask_, location_)); }
  Value count() override { return number(Number::of_real(static_cast<double>(selected()), Type::F64)); }
  int64_t most_items() const override { return shape_.count(); }

  bool multiplies_without_limits() const override { return true; }

  int64_t selected() {
    if (mask_ && !selected_) {
      Term ones = interp::apply(Fn::Ne, scalar_, *mask_, Term::of(Number{}));
      ones.convert(Type::I64);
      selected_ = arrays_.fold(Fn::Add, ones, nullptr, location_).integer;
    }
    return selected_.value_or(shape_.count());
  }

 private:
  const Term* mask_;
  std::optional<int64_t> selected_;
};

// Its folds are the kernels of stdlib/reduce.q.
class LineAlgebra : public TermAlgebra {
 public:
  LineAlgebra(Context& context, ArrayEvaluator& arrays, int dimension, Location location)
      : TermAlgebra(context, arrays, location), dimension_(dimension) {}

  Value fold(Fn fn, Value items) override {
    const char* sum = !is_integer(items.type) && adds_without_limits() ? "_sum_of_short_lines" : "_sum_along";
    const char* name = fn == Fn::Add   ? sum
                       : fn == Fn::Mul ? "_prod_along"
                       : fn == Fn::And ? "_all_along"
                       : fn == Fn::Or  ? "_any_along"
                       : fn == Fn::Min ? "_mindim_along"
                                       : "_maxdim_along";
    // The kernels widen integers as they read them.
    const Term& given = term(items);
    const Term& source =
        given.kind == Term::Kind::Apply && given.fn == Fn::WrapToInt64 ? given.operands[0] : given;
    const qc::Value arguments[] = {arrays_.array_of(source, location_), Number::of_count(dimension_)};
    return add(Term::of(std::get<ArrayPtr>(context_.call_library(name, arguments, location_))));
  }
  Value count() override { return number(Number::of_count(most_items())); }
  int64_t most_items() const override { return visible_shape(shape_)[dimension_]; }

  // Then the host need not look at the sums, and their launch can wait to be fused.
  bool adds_without_limits() const override {
    return shape_.count() > 0 && most_items() <= folded_run_length(shape_, dimension_, type_);
  }

 private:
  int dimension_;
};

}  // namespace

std::optional<Number> reduce_all(Context& context, ArrayEvaluator& arrays, Reduction reduction, Term items,
                                 const Term* mask, Location location) {
  WholeAlgebra algebra(context, arrays, mask, location);
  const Number result = algebra.run(reduction, std::move(items)).number;
  if (reduction != Reduction::Min && reduction != Reduction::Max) return result;
  const Number start = lower::fold_start(reduction == Reduction::Min ? Fn::Min : Fn::Max, result.type);
  const bool has_moved = is_float(result.type) ? !std::isnan(result.real) : result.integer != start.integer;
  return has_moved || algebra.selected() > 0 ? std::optional(result) : std::nullopt;
}

ArrayPtr reduce_along(Context& context, ArrayEvaluator& arrays, Reduction reduction, Term items,
                      int dimension, Location location) {
  LineAlgebra algebra(context, arrays, dimension, location);
  return arrays.array_of(algebra.run(reduction, std::move(items)), location);
}

}  // namespace qc::interp
