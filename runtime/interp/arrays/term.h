#pragma once

#include <optional>
#include <vector>

#include "compiler/support/elementwise.h"
#include "runtime/interp/arrays/layout.h"

namespace qc::interp {

// An array expression that has been checked but not yet computed. The interpreter builds one up through
// operators, slices and ranges until something needs the elements, and ArrayEvaluator then makes one pass.
// All its parts are indexed by the same position.
struct Term {
  enum class Kind : uint8_t {
    Constant,  // `number`, everywhere
    Elements,  // of `array`
    Lookup,    // element operands[0] of `array`, known to be inside
    Range,     // `number` + offset * `step`
    Apply,     // `fn` of `operands`
    Convert,   // operands[0], as if stored in an element of `type`
  };

  Kind kind = Kind::Constant;
  Type type = Type::I32;
  Fn fn = Fn::Add;
  bool widens = true;  // See Array::widens.
  Layout layout;       // Only the shape matters but for Elements and Range. A number has rank 0.
  Number number;
  Number step;
  ArrayPtr array;
  std::vector<Term> operands;

  static Term of(const Number& number);
  static Term of(ArrayPtr array);
  static Term of(ArrayPtr array, Layout layout);
  static Term lookup(ArrayPtr array, Term index);
  static Term range(const Number& first, const Number& step, int64_t count);
  // Broadcasts the operands, or throws an Error that gives their sizes.
  static Term apply(Fn fn, std::vector<Term> operands, Type scalar, bool* has_vec_as_column = nullptr);
  // The same as a Range, if it moves or stretches a range of ints, as `2*m + 1` does.
  static std::optional<Term> apply_to_range(Fn fn, std::span<const Term> operands);

  // As a Range, if it is a whole range of ints or an array made from one, and too long to be a position.
  std::optional<Term> as_range() const;

  const Shape& shape() const { return layout.shape; }
  bool is_whole_array() const { return kind == Kind::Elements && layout == Layout::dense(array->shape()); }
  int node_count() const;
  bool operator==(const Term& other) const;

  void convert(Type to);
  // `to` is the same as the shape but for extents of 1.
  void reshape(const Shape& to);

  template <class Visit>
  void walk(const Visit& visit) const {
    visit(*this);
    for (const Term& operand : operands) operand.walk(visit);
  }
};

template <class... Terms>
Term apply(Fn fn, Type scalar, Terms... operands) {
  std::vector<Term> all;
  all.reserve(sizeof...(operands));
  (all.push_back(std::move(operands)), ...);
  return Term::apply(fn, std::move(all), scalar);
}

inline bool is_matrix_product(const Term& a, const Term& b) {
  return qc::is_matrix_product(a.shape().rank, b.shape().rank);
}

}  // namespace qc::interp
