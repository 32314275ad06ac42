#pragma once

#include "compiler/lower/arithmetic.h"

namespace qc::lower {

// The number of the last item of first..step..last, or -1 if it has none. The end counts when reached within
// rounding. `type` is I64, or I32, which saturates.
ir::Value last_item_number(ir::Builder& b, Element first, Element step, Element last, Type type);

}  // namespace qc::lower
