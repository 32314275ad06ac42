// Computes terms on the host, element by element. This is their meaning, and the cheaper way for small ones.
#pragma once

#include "runtime/interp/arrays/term.h"

namespace qc::interp {

Number element_at(const Term& term, const Position& position, Type scalar);

// `term` has the target's type, and broadcasts to the layout's shape.
void store_eagerly(Array& target, const Layout& layout, const Term& term, Type scalar);

// Combines the elements in order, as lower::Algebra::fold. A sum or product of floats is a double.
Number fold_eagerly(Fn fn, const Term& term, Type scalar);

// Item `k` of a range whose `first` and `step` have one type.
Number range_item(const Number& first, const Number& step, int64_t k);

}  // namespace qc::interp
