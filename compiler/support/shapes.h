#pragma once

// The language's rules for the shapes and types of array expressions. Each throws an Error without a location
// where the sizes do not suit. A number has rank 0.

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "compiler/support/error.h"
#include "compiler/support/types.h"

namespace qc {

// Whether the shapes are equal once extents of 1 are left out.
bool same_but_for_ones(const Shape& a, const Shape& b);
// Whether at most one extent is not 1.
inline bool is_vector(const Shape& shape) { return same_but_for_ones(shape, {shape.count()}); }
// As `size` gives it: a vec is [1,n].
inline Shape visible_shape(const Shape& shape) { return shape.rank < 2 ? Shape{1, shape[0]} : shape; }
inline std::string size_text(const Shape& shape) { return visible_shape(shape).text(); }
// What a cell of that shape keeps of it: a row or a column is a plain cell.
inline Shape cell_extents(const Shape& shape) { return is_vector(shape) ? Shape() : shape; }
// "vec", "mat", "cube", "cube{4}" and so on.
std::string_view array_kind(int rank);
// What `uint8` or `scalar` names.
std::optional<Type> element_type_named(std::string_view name, Type scalar);

// Of one fixed vector for each element.
inline Shape with_items(Shape shape, int64_t length) {
  if (shape.rank == max_rank) fail("an array has at most {} dimensions", max_rank);
  shape.extents[shape.rank++] = length;
  return shape;
}

// How the operands of an elementwise operation line up.
struct Broadcast {
  Shape shape;
  std::array<Shape, 3> operands;  // With each vec beside a mat as the row or column that it counts as.
  bool has_vec_as_column = false;
};
Broadcast broadcast(std::span<const Shape> operands);
Diagnostic vec_as_column_warning();

// Whether `a * b` is not elementwise.
inline bool is_matrix_product(int rank_a, int rank_b) {
  return std::min(rank_a, rank_b) > 0 && std::max(rank_a, rank_b) == 2;
}
struct ProductShape {
  int64_t rows, inner, columns;
  Shape result;
};
ProductShape product_shape(const Shape& a, const Shape& b);

inline bool suit_dotprod(const Shape& a, const Shape& b) {
  return a == b || (is_vector(a) && is_vector(b) && a.count() == b.count());
}

// Of `[a, b, ...]`. Items of one size are stacked; numbers beside vectors are joined, as in `[size(x), 3]`.
Shape literal_shape(std::span<const Shape> items);
Type literal_type(std::span<const Type> items, Type scalar);
// A number written with a point or an `i` is a scalar or a cscalar.
inline Type literal_type(Type written, Type scalar) {
  return is_integer(written) ? written : is_float(written) ? scalar : complex_type(scalar);
}
// Of the items of `first..step..last`.
Type range_type(std::span<const Type> parts);

// Of `mat(sizes)` and its kin, which accept what `size` gives for the arrays that serve as one of that rank.
// A rank of 0 leaves the sizes as they are.
Shape made_shape(Shape sizes, int rank);

}  // namespace qc
