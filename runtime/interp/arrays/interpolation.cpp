#include "runtime/interp/arrays/interpolation.h"

#include <algorithm>

#include "compiler/support/thresholds.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/numbers.h"

namespace qc::interp {
namespace {

bool is_fractional(const Subscript& index) { return index && is_float(index->type); }
bool is_number(const Term& term) { return term.kind == Term::Kind::Constant; }

Term count(int64_t value) { return Term::of(Number::of_count(value)); }

// As wrap_index(). The modes that do not wrap clamp.
Term wrapped(const TermAlgebra& a, Boundary mode, const Term& index, int64_t extent) {
  if (mode == Boundary::Circular) return a.apply(Fn::Periodize, {index, count(extent)});
  if (mode == Boundary::Mirror) return a.apply(Fn::MirrorExt, {index, count(extent)});
  if (mode != Boundary::Symmetric) return a.apply(Fn::Clamp, {index, count(0), count(extent - 1)});
  const Term phase = a.apply(Fn::Periodize, {index, count(2 * extent)});
  return a.apply(Fn::Min, {phase, a.apply(Fn::Sub, {count(2 * extent - 1), phase})});
}

}  // namespace

bool lies_between(const Subject& subject, std::span<const Subscript> indices) {
  return subject.interpolation != Interpolation::None && std::ranges::any_of(indices, is_fractional) &&
         classify(subject, indices).kind != Indexing::Kind::Mask;
}

Term TermAlgebra::apply(Fn fn, std::vector<Term> operands) const {
  Term result = Term::apply(fn, std::move(operands), scalar);
  return result.shape().rank == 0 ? Term::of(element_at(result, {}, scalar)) : result;
}

Term TermAlgebra::convert(Term term, Type type) {
  term.convert(type);
  return term;
}

Term TermAlgebra::keep(const Term& term) const {
  return is_number(term) || !arrays ? term : Term::of(arrays->array_of(term, location));
}

std::optional<Term> look_up_between(ArrayEvaluator& arrays, Type scalar, Location location,
                                    const Subject& subject, const ArrayPtr& table, Type element,
                                    std::span<const Subscript> indices) {
  if (table->rank() != 1 || table->count() == 0 || indices.size() != 1) return std::nullopt;
  const Shape& shape = indices[0]->shape();
  if (shape.count() <= max_rank || !arrays.may_fuse(shape.count())) return std::nullopt;
  Term places = Term::of(arrays.array_of(*indices[0], location));
  if (is_vector(shape)) places.reshape({shape.count()});
  TermAlgebra a{scalar};
  const bool allows_outside = lower::allows_outside(subject.mode);
  lower::Interpolator taps(a, subject.interpolation, allows_outside, lower::weight_type(element, scalar));
  taps.add_dimension(places);
  const int64_t extent = subject.shape[0];
  const auto is_inside = [&](const Term& index) {
    return a.apply(Fn::Eq, {index, wrapped(a, Boundary::Clamped, index, extent)});
  };
  if (!allows_outside) {
    const std::vector<Term>& all = taps.dimensions[0].indices;
    const Term fits = a.apply(Fn::And, {is_inside(all.front()), is_inside(all.back())});
    if (!arrays.fold(Fn::And, fits, nullptr, location).is_true()) return std::nullopt;
  }
  return taps.read([&](const std::vector<Term>& at, bool) {
    Term tap = Term::lookup(table, wrapped(a, subject.mode, at[0], extent));
    tap.convert(element);
    tap.convert(lower::interpolated_type(element, scalar));
    return subject.mode == Boundary::Safe ? a.apply(Fn::Select, {is_inside(at[0]), tap, count(0)}) : tap;
  });
}

Between::Between(ArrayEvaluator& arrays, Type scalar, Location location, const Subject& subject,
                 std::span<const Subscript> indices, Type element)
    : algebra_{scalar, &arrays, location},
      taps_(algebra_, subject.interpolation, false, lower::weight_type(element, scalar)),
      subject_(subject),
      type_(lower::interpolated_type(element, scalar)) {
  if (classify(subject, indices).kind == Indexing::Kind::Position) {
    const ArrayPtr position = arrays.array_of(*indices[0], location);
    for (int64_t d = 0; d < position->count(); ++d) indices_.emplace_back(Term::of(position->get(d)));
  } else {
    indices_.assign(indices.begin(), indices.end());
  }
  int kept = 0;
  for (const Subscript& index : indices_) {
    Term place = index.value_or(Term{});
    if (is_fractional(index) && !is_number(place)) {
      place = Term::of(arrays.materialize(place, location));
      place.array->reshape({place.array->count()});
      place = Term::of(place.array);
      if (!list_.array) list_ = {place.array, floors_.size(), kept};
    }
    kept += !index || !is_number(*index);
    taps_.add_dimension(place);
    floors_.push_back(taps_.dimensions.back().indices[taps_.dimensions.back().floor]);
  }
  shape_ = select_tap(floors_).shape;

  // The weights of each index go along its own dimension of the result.
  kept = 0;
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
  if (!list_.array || shape_.count() <= threshold::slab_count() ||
      std::ranges::count_if(indices_, is_fractional) < 3)
    return blend(slice);
  // The blends of a volume are too many to fuse, so only those of a slab exist at a time.
  const int64_t length = list_.array->count();
  const int64_t step = std::max<int64_t>(threshold::slab_count() / (shape_.count() / length), 1);
  const auto result = std::make_shared<Array>(type_, shape_);
  std::vector<Subscript> indices = indices_;
  for (int64_t first = 0; first < length; first += step) {
    Layout items = Layout::dense({std::min(step, length - first)});
    items.base = first;
    indices[list_.index] = Term::of(list_.array, items);
    Between part(*algebra_.arrays, algebra_.scalar, algebra_.location, subject_, indices, type_);
    Layout slab = Layout::dense(shape_);
    slab.shape = part.shape_;
    slab.base = first * shape_.count_from(list_.dimension + 1);
    const Term values = part.blend(slice);
    result->widens = values.widens;
    algebra_.arrays->store(result, slab, values, algebra_.location);
  }
  return Term::of(result);
}

Term Between::blend(const std::function<Term(Layout)>& slice) {
  return taps_.read([&](const std::vector<Term>& indices, bool) {
    const Term tap = TermAlgebra::convert(slice(select_tap(indices)), type_);
    return shape_.rank == 0 ? Term::of(element_at(tap, {}, algebra_.scalar)) : tap;
  });
}

void Between::spread(const ArrayPtr& array, const Term& value) {
  if (shape_.count() == 0) return;
  const Type scalar = algebra_.scalar;
  // Nothing is written until the value is read in full, and every tap is known to be allowed.
  const Term given = value.shape().count() == 1
                         ? Term::of(element_at(value, {}, scalar))
                         : Term::of(algebra_.arrays->materialize(value, algebra_.location));
  for (size_t d = 0; d < floors_.size(); ++d) {
    std::vector<Term> indices = floors_;
    for (const Term& tap : taps_.dimensions[d].indices) {
      indices[d] = tap;
      select_tap(indices);
    }
  }
  taps_.spread(given, [&](const std::vector<Term>& indices, bool, const Term& share) {
    const Layout layout = select_tap(indices);
    Position position{};
    do {
      const int64_t offset = layout.offset(position);
      if (offset < 0) continue;
      const Number sum = evaluate(Fn::Add, array->get(offset), element_at(share, position, scalar), scalar);
      if (sum.type == array->type()) {
        array->set(offset, sum);
      } else {
        algebra_.arrays->store(array, {.shape = {1}, .base = offset}, Term::of(sum), algebra_.location);
      }
    } while (shape_.advance(position, shape_.rank));
  });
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
