#include "runtime/interp/arrays/interpolation.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "runtime/interp/arrays/eager.h"

namespace qc::interp {
namespace {

bool is_fractional(const Subscript& index) { return index && is_float(index->type); }
bool is_number(const Term& term) { return term.kind == Term::Kind::Constant; }

}  // namespace

bool lies_between(const Subject& subject, std::span<const Subscript> indices) {
  return subject.interpolation != Interpolation::None && std::ranges::any_of(indices, is_fractional) &&
         classify(subject, indices).kind != Indexing::Kind::Mask;
}

Term Between::Algebra::apply(Fn fn, std::vector<Term> operands) const {
  Term result = Term::apply(fn, std::move(operands), scalar);
  return result.shape().rank == 0 ? Term::of(element_at(result, {}, scalar)) : result;
}

Term Between::Algebra::convert(Term term, Type type) {
  term.convert(type);
  return term;
}

Term Between::Algebra::keep(const Term& term) const {
  return is_number(term) ? term : Term::of(arrays.array_of(term, location));
}

Between::Between(ArrayEvaluator& arrays, Type scalar, Location location, const Subject& subject,
                 std::span<const Subscript> indices, Type element)
    : algebra_{arrays, scalar, location},
      taps_(algebra_, subject.interpolation, subject.mode, lower::weight_type(element, scalar)),
      subject_(subject),
      type_(lower::interpolated_type(element, scalar)) {
  if (classify(subject, indices).kind == Indexing::Kind::Position) {
    const ArrayPtr position = arrays.array_of(*indices[0], location);
    for (int64_t d = 0; d < position->count(); ++d) indices_.emplace_back(Term::of(position->get(d)));
  } else {
    indices_.assign(indices.begin(), indices.end());
  }
  std::vector<Term> floors;
  for (const Subscript& index : indices_) {
    Term place = index.value_or(Term{});
    if (is_fractional(index) && !is_number(place)) {
      place = Term::of(arrays.materialize(place, location));
      place.array->reshape({place.array->count()});
      place = Term::of(place.array);
    }
    taps_.add_dimension(place);
    floors.push_back(taps_.dimensions.back().indices[taps_.dimensions.back().floor]);
  }
  shape_ = select_tap(floors).shape;

  // The weights of each index go along its own dimension of the result.
  int kept = 0;
  for (size_t d = 0; d < indices_.size(); ++d) {
    if (indices_[d] && is_number(*indices_[d])) continue;
    Shape along;
    along.rank = shape_.rank;
    along.extents[kept] = shape_[kept];
    ++kept;
    if (!is_fractional(indices_[d])) continue;
    taps_.dimensions[d].is_between.reshape(along);
    for (Term& weight : taps_.dimensions[d].weights) weight.reshape(along);
  }
}

Layout Between::select_tap(const std::vector<Term>& indices) const {
  std::vector<Subscript> tap = indices_;
  for (size_t d = 0; d < tap.size(); ++d) {
    if (is_fractional(tap[d])) tap[d] = indices[d];
  }
  return select(subject_, tap);
}

Term Between::read(const std::function<Term(Layout)>& slice) {
  return taps_.read([&](const std::vector<Term>& indices, bool) {
    const Term tap = Algebra::convert(slice(select_tap(indices)), type_);
    return shape_.rank == 0 ? Term::of(element_at(tap, {}, algebra_.scalar)) : tap;
  });
}

void Between::spread(const ArrayPtr& array, const Term& value) {
  if (shape_.count() == 0) return;
  const Type scalar = algebra_.scalar;
  // Nothing is written until the value is read in full, and every tap is known to be allowed.
  const Term given = value.shape().count() == 1
                         ? Term::of(element_at(value, {}, scalar))
                         : Term::of(algebra_.arrays.materialize(value, algebra_.location));
  std::vector<std::pair<Layout, Term>> shares;
  taps_.spread(given, [&](const std::vector<Term>& indices, bool, const Term& share) {
    shares.emplace_back(select_tap(indices), share);
  });
  for (const auto& [layout, share] : shares) {
    Position position{};
    do {
      const int64_t offset = layout.offset(position);
      if (offset < 0) continue;
      const std::array terms{array->get(offset), element_at(share, position, scalar)};
      const Number sum = lower::evaluate(Fn::Add, terms, scalar);
      if (sum.type == array->type()) {
        array->set(offset, sum);
      } else {
        algebra_.arrays.store(array, {.shape = {1}, .base = offset}, Term::of(sum), algebra_.location);
      }
    } while (shape_.advance(position, shape_.rank));
  }
}

void Between::require_whole() {
  for (const auto& dimension : taps_.dimensions) {
    if (dimension.weights.empty()) continue;
    const Term& flags = dimension.is_between;
    if ((is_number(flags) ? flags.number : fold_eagerly(Fn::Or, flags, algebra_.scalar)).is_true())
      fail(lower::write_between_elements, subject_.name);
  }
}

}  // namespace qc::interp
