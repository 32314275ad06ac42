#pragma once

// The reductions of compiler/lower/reductions.h, on terms.

#include "compiler/support/primitives.h"
#include "runtime/interp/arrays/evaluator.h"

namespace qc::interp {

// Of the elements under `mask`, if that is given. Empty for the least or greatest of none.
std::optional<Number> reduce_all(Context& context, ArrayEvaluator& arrays, Reduction reduction, Term items,
                                 const Term* mask, Location location);

// The dimension stays, with extent 1.
ArrayPtr reduce_along(Context& context, ArrayEvaluator& arrays, Reduction reduction, Term items,
                      int dimension, Location location);

}  // namespace qc::interp
