#pragma once

#include "compiler/ir/builder.h"

namespace qc::ir {

// Emits wrap_index(): the element that `index` names under a wrapping mode. Both are I32, or both I64.
Value wrap(Builder& b, Boundary mode, Value index, Value extent);

}  // namespace qc::ir
