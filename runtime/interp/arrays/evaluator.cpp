#include "runtime/interp/arrays/evaluator.h"

#include "compiler/lower/reductions.h"
#include "runtime/interp/arrays/eager.h"

namespace qc::interp {
namespace {

// Whether one position could read what another writes.
bool overlaps(const Term& term, const ArrayPtr& target, const Layout& layout) {
  bool found = false;
  term.walk([&](const Term& part) {
    found = found || (part.array == target &&
                      !(part.kind == Term::Kind::Elements && part.layout == layout && layout.is_regular()));
  });
  return found;
}

bool is_zero_or_one(const Term& term) {
  switch (term.kind) {
    case Term::Kind::Constant:
      return !is_complex(term.type) && (term.number.as_double() == 0 || term.number.as_double() == 1);
    case Term::Kind::Apply:
      if (term.fn == Fn::Select) return is_zero_or_one(term.operands[1]) && is_zero_or_one(term.operands[2]);
      if (term.fn == Fn::BitAnd || term.fn == Fn::BitOr || term.fn == Fn::BitXor) {
        return is_zero_or_one(term.operands[0]) && is_zero_or_one(term.operands[1]);
      }
      [[fallthrough]];
    default: return term.type == Type::Bool;
  }
}

}  // namespace

Type type_to_hold(const Array& array, const Term& term) {
  // A mask stays one for as long as it can.
  const bool keeps_type = !array.widens || (array.type() == Type::Bool && is_zero_or_one(term));
  return keeps_type ? array.type() : common_type(array.type(), term.type);
}

ArrayPtr ArrayEvaluator::materialize(const Term& term, Location location) {
  auto array = std::make_shared<Array>(term.type, term.shape());
  array->widens = term.widens;
  write(*array, Layout::dense(term.shape()), term, location);
  const bool is_range = term.kind == Term::Kind::Range && term.type == Type::I32 && term.shape().count() > 2;
  if (is_range && term.layout == Layout::dense({term.shape().count()})) {
    array->settle();  // Its first write would take the mark away.
    array->mark_as_range(static_cast<int32_t>(term.step.integer));
  }
  return array;
}

void ArrayEvaluator::store(const ArrayPtr& target, const Layout& layout, Term term, Location location) {
  const Type type = type_to_hold(*target, term);
  const bool widens = type != target->type();
  term.convert(type);
  if (term.kind != Term::Kind::Constant && (widens || overlaps(term, target, layout))) {
    term = Term::of(materialize(term, location));
  }
  if (widens) {
    Term old = Term::of(target);
    old.convert(type);
    target->become(std::move(*materialize(old, location)));
  }
  write(*target, layout, term, location);
}

Number ArrayEvaluator::fold(Fn fn, const Term& term, const Term* mask, Location location) {
  if (mask)
    return fold(fn, apply(Fn::Select, scalar_, *mask, term, Term::of(lower::fold_start(fn, term.type))),
                nullptr, location);
  // The product of a part may overflow where that of the whole, taken in order, does not.
  if (fn == Fn::Mul && !is_integer(term.type))
    return fold_eagerly(fn, Term::of(array_of(term, location)), scalar_);
  const std::optional<Number> fused = fuser_.fold(fn, term, location);
  return fused ? *fused : fold_eagerly(fn, term, scalar_);
}

void ArrayEvaluator::write(Array& target, const Layout& layout, const Term& term, Location location) {
  if (layout.shape.count() == 0) return;
  if (!fuser_.store(target, layout, term, location)) store_eagerly(target, layout, term, scalar_);
}

}  // namespace qc::interp
