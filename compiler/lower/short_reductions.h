#pragma once

#include "compiler/lower/arrays.h"
#include "compiler/support/primitives.h"

namespace qc::lower {

// A reduction inside one position. No item is mixed.
Element reduce_items(ir::Builder& b, Arrays& arrays, Reduction reduction, const Symbol& symbol, Type scalar);

}  // namespace qc::lower
