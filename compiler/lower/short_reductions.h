#pragma once

#include "compiler/lower/arrays.h"
#include "compiler/support/primitives.h"

namespace qc::lower {

// A reduction inside one position, of `count` items of `type`. No item is mixed.
Element reduce_items(ir::Builder& b, Arrays& arrays, Reduction reduction, Type type, int64_t count,
                     const Arrays::Maker& item, Type scalar);

}  // namespace qc::lower
