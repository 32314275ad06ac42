// Host code's reads and updates between the elements of a 'linear or 'cubic array.
#pragma once

#include <functional>

#include "compiler/lower/interpolation.h"
#include "runtime/interp/arrays/evaluator.h"
#include "runtime/interp/arrays/selection.h"

namespace qc::interp {

struct TermAlgebra {
  using Item = Term;

  static Term number(const Number& value) { return Term::of(value); }
  Term apply(Fn fn, std::vector<Term> operands) const;
  static Term convert(Term term, Type type);
  Term keep(const Term& term) const;

  Type scalar;
  ArrayEvaluator* arrays = nullptr;  // Without it, what is kept is computed at each use.
  Location location = {};
};

// Whether the subject interpolates, and an index is not of an integer type.
bool lies_between(const Subject& subject, std::span<const Subscript> indices);

// `table[places]` of a vec that is declared with `element`s, as one expression that needs no temporaries.
// Nothing if that does not pay, or if a tap is outside and the mode forbids it.
std::optional<Term> look_up_between(ArrayEvaluator& arrays, Type scalar, Location location,
                                    const Subject& subject, const ArrayPtr& table, Type element,
                                    std::span<const Subscript> indices);

// The places that such indices name. Each tap is an ordinary slice.
class Between {
 public:
  Between(ArrayEvaluator& arrays, Type scalar, Location location, const Subject& subject,
          std::span<const Subscript> indices, Type element);

  const Shape& shape() const { return shape_; }
  // A number, or a new array.
  Term read(const std::function<Term(Layout)>& slice);
  // `value` has the shape of the places, or one element. Unlike in a slice, places that meet add up.
  void spread(const ArrayPtr& array, const Term& value);
  void require_whole();

 private:
  // The first fractional index that is a vector, and its dimension of the result.
  struct List {
    ArrayPtr array;
    size_t index = 0;
    int dimension = 0;
  };

  Term blend(const std::function<Term(Layout)>& slice);
  Layout select_tap(const std::vector<Term>& indices) const;

  TermAlgebra algebra_;
  lower::Interpolator<TermAlgebra> taps_;
  const Subject& subject_;
  Type type_;
  std::vector<Subscript> indices_;
  std::vector<Term> floors_;
  List list_;
  Shape shape_;
};

}  // namespace qc::interp
