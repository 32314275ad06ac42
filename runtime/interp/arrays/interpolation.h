// Host code's reads and updates between the elements of a 'linear or 'cubic array.
#pragma once

#include <functional>

#include "compiler/lower/interpolation.h"
#include "runtime/interp/arrays/evaluator.h"
#include "runtime/interp/arrays/selection.h"

namespace qc::interp {

// Whether the subject interpolates, and an index is not of an integer type.
bool lies_between(const Subject& subject, std::span<const Subscript> indices);

// The places that such indices name. Each tap is an ordinary slice.
class Between {
 public:
  Between(ArrayEvaluator& arrays, Type scalar, Location location, const Subject& subject,
          std::span<const Subscript> indices, Type element);

  const Shape& shape() const { return shape_; }
  Term read(const std::function<Term(Layout)>& slice);
  // `value` has the shape of the places, or one element. Unlike in a slice, places that meet add up.
  void spread(const ArrayPtr& array, const Term& value);
  void require_whole();

 private:
  struct Algebra {
    using Item = Term;

    static Term number(const Number& value) { return Term::of(value); }
    Term apply(Fn fn, std::vector<Term> operands) const;
    static Term convert(Term term, Type type);
    Term keep(const Term& term) const;

    ArrayEvaluator& arrays;
    Type scalar;
    Location location;
  };

  Layout select_tap(const std::vector<Term>& indices) const;

  Algebra algebra_;
  lower::Interpolator<Algebra> taps_;
  const Subject& subject_;
  Type type_;
  std::vector<Subscript> indices_;
  Shape shape_;
};

}  // namespace qc::interp
