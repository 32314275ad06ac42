#pragma once

// Numbers whose type depends on the path taken, such as `s` after `s = 0` and a loop with `s += x[i]`. Such
// an Element has the wider type, and keeps the value of the narrower beside it. Where it is narrow, its wide
// value is that number promoted. Most operations give the same on both, so the second is usually dead code.

#include "compiler/lower/arithmetic.h"

namespace qc::lower {

// As an operand of arithmetic in `type`. Unlike convert(), integers wrap.
Element promote(ir::Builder& b, const Element& element, Type type);
// Whether the wider type holds the narrower value, if there is one, without loss.
bool widens_exactly(const Element& element);
// Whether an operation on these may have more types than the two that a mixed number can tell apart.
bool may_have_three_types(std::span<const Element> operands);
// Whether a complex result of these is of single or double precision, depending on the path. A mixed number
// cannot say that either, since its narrow value is real.
bool may_have_two_complex_types(std::span<const Element> operands, bool makes_complex);
// An int where the I64 `value` fits one, and else an int64.
Element int_if_it_fits(ir::Builder& b, ir::Value value);

// A truth value as an int.
Element without_truth_values(ir::Builder& b, Element item);

// Converts the elements to `type`, their common one, as the items of a vector or the parts of a range are.
void unify(ir::Builder& b, std::span<Element> elements, Type type);

// `apply` and `convert`, where some argument is mixed.
Element apply_mixed(ir::Builder& b, Fn fn, std::span<const Element> arguments, Type scalar);
Element convert_mixed(ir::Builder& b, const Element& element, Type type);

// Adds to or subtracts from a running sum, in a form that can be reordered wherever that keeps the meaning.
Element accumulate(ir::Builder& b, Fn fn, const Element& sum, const Element& term, Type scalar);

}  // namespace qc::lower
