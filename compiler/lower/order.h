// Order among real numbers inside one position. These agree with the host's functions.
#pragma once

#include "compiler/lower/arrays.h"
#include "compiler/support/primitives.h"

namespace qc::lower {

// By a network of comparisons.
constexpr int64_t most_sorted = 128;

// Ascending, with NaNs last. The items have one type.
std::vector<Element> sorted(ir::Builder& b, std::vector<Element> items);

// NaN if any item is. There is at least one.
Element median(ir::Builder& b, std::vector<Element> items, Type scalar);

// `argmin` for Reduction::Min, and `argmax` for Max. No item is mixed.
Element index_of_extreme(ir::Builder& b, Arrays& arrays, Reduction extreme, const Symbol& items, Type scalar);

}  // namespace qc::lower
