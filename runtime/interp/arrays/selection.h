// From indices to the elements that they name.
#pragma once

#include <optional>
#include <string_view>

#include "compiler/support/indices.h"
#include "runtime/interp/arrays/term.h"

namespace qc::interp {

// The variable being indexed.
struct Subject {
  std::string_view name;
  Shape shape;
  int declared_rank = 0;
  Boundary mode = Boundary::Default;
  Interpolation interpolation = Interpolation::None;
};

// An index is a Constant, a Range, a whole array, or empty for `:`.
using Subscript = std::optional<Term>;

Indexing classify(const Subject& subject, std::span<const Subscript> indices);

// The result has rank 0 where the indices name one element. Throws if the mode forbids an index.
Layout select(const Subject& subject, std::span<const Subscript> indices);

// The positions where `mask` is not 0, in an array of its size.
Layout select_where(const ArrayPtr& mask);

// Whether `index`, as the only one, picks the elements where it is not 0. Throws if its size is wrong.
bool is_mask(const Subject& subject, const Term& index);

// An index array of two or more dimensions into a vector gives a result of its own shape.
bool is_table_lookup(const Subject& subject, std::span<const Subscript> indices);

}  // namespace qc::interp
