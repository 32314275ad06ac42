#pragma once

#include "compiler/ir/builder.h"

namespace qc::ir {

// Emits wrap_index(): the element that `index` names under a wrapping mode. Both are I32, or both I64.
// With `always_divides` it has no branch, so equal wraps are shared.
Value wrap(Builder& b, Boundary mode, Value index, Value extent, bool always_divides = false);

}  // namespace qc::ir
