// Numbers whose type depends on the path taken, such as `s` after `s = 0` and a loop with `s += x[i]`. Such
// an Element has the wider type, and keeps the value of the narrower beside it. Most operations give the same
// on both, so the second value is usually dead code.
#pragma once

#include "compiler/lower/arithmetic.h"

namespace qc::lower {

// Whether the wider type holds the narrower value, if there is one, without loss.
bool widens_exactly(const Element& element);

// Converts the elements to `type`, their common one, as the items of a vector or the parts of a range are.
void unify(ir::Builder& b, std::span<Element> elements, Type type);

// `apply` and `convert`, where some argument is mixed.
Element apply_mixed(ir::Builder& b, Fn fn, std::span<const Element> arguments, Type scalar);
Element convert_mixed(ir::Builder& b, const Element& element, Type type);

// Adds to or subtracts from a running sum. The sum of each type is kept apart, so both can be reordered.
Element accumulate(ir::Builder& b, Fn fn, const Element& sum, const Element& term, Type scalar);

}  // namespace qc::lower
