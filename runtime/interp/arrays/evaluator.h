#pragma once

#include <optional>

#include "runtime/builtins/builtin.h"
#include "runtime/interp/arrays/term.h"
#include "runtime/interp/fusion/fuser.h"

namespace qc::interp {

// Computes terms: as one kernel where that pays, else eagerly. The locations are for --explain.
class ArrayEvaluator {
 public:
  explicit ArrayEvaluator(Context& context) : scalar_(context.options().scalar), fuser_(context) {}

  // A new array.
  ArrayPtr materialize(const Term& term, Location location);
  // The same, unless the term is an array already.
  ArrayPtr array_of(const Term& term, Location location) {
    return term.is_whole_array() ? term.array : materialize(term, location);
  }

  // As if `term` were computed in full first. It broadcasts to the layout's shape.
  void store(const ArrayPtr& target, const Layout& layout, Term term, Location location);

  // As lower::Algebra::fold, of the elements under `mask` if that is given.
  Number fold(Fn fn, const Term& term, const Term* mask, Location location);

  bool may_fuse(int64_t count) const { return fuser_.may_fuse(count); }

  void forget_kernels() { fuser_.forget_kernels(); }

 private:
  void write(Array& target, const Layout& layout, const Term& term, Location location);

  Type scalar_;
  Fuser fuser_;
};

// The element type that `array` needs before `term` is stored in it.
Type type_to_hold(const Array& array, const Term& term);

}  // namespace qc::interp
