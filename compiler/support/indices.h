#pragma once

// What the indices between a pair of brackets mean: the one rule for the interpreter and the compiler.

#include <span>
#include <string_view>

#include "compiler/support/extents.h"

namespace qc {

struct Indexed {
  std::string_view name;  // Empty if it has none.
  Extents extents;
  int declared_rank = 0;
};

struct IndexForm {
  enum class Kind : uint8_t { Number, Colon, Range, Array };
  Kind kind = Kind::Number;
  Shape shape;                 // Of a range or an array.
  bool is_comparison = false;  // An array of truth values.
  bool is_zero = false;        // A number.
};

struct Indexing {
  enum class Kind : uint8_t {
    Mask,      // The only index picks the elements where it is not 0.
    Position,  // The items of the only index are one for each dimension.
    Flat,      // The only index counts all elements in row-major order.
    Table,     // As Flat, but the result has the shape of the index.
    Each,      // One index for each dimension.
  };
  Kind kind = Kind::Each;
  bool takes_vec_as_row = false;
  bool gives_column = false;  // Rather than a vec.
};

// Throws an Error without a location if the indices do not suit.
Indexing classify(const Indexed& array, std::span<const IndexForm> indices);
// Whether `index`, as the only one, is a mask.
bool is_mask(const Indexed& array, const IndexForm& index);

}  // namespace qc
