// `sort` and `median` of a few real numbers, by a network of comparisons. They agree with the host's.
#pragma once

#include "compiler/lower/arithmetic.h"

namespace qc::lower {

constexpr int64_t most_sorted = 128;

// Ascending, with NaNs last. The items have one type.
std::vector<Element> sorted(ir::Builder& b, std::vector<Element> items);

// NaN if any item is. There is at least one.
Element median(ir::Builder& b, std::vector<Element> items, Type scalar);

}  // namespace qc::lower
