#include "compiler/support/indices.h"

#include "compiler/support/shapes.h"

namespace qc {
namespace {

using Form = IndexForm::Kind;
using Kind = Indexing::Kind;

std::string describe(const Indexed& array) {
  return fmt::format("{}, {}", array.name.empty() ? "the array" : fmt::format("`{}`", array.name),
                     array.extents.text());
}

bool is_position(const Indexed& array, const IndexForm& index) {
  const int64_t length = index.shape.count();
  if (length < 2 || length > max_rank || !is_vector(index.shape)) return false;
  if (length == array.declared_rank) return true;
  // `column[0..1]` is a slice.
  return length == array.extents.rank() && array.declared_rank != 1 &&
         !(index.kind == Form::Range && array.extents.is_vector());
}

void require_enough(const Indexed& array, int count) {
  if (array.extents.ends_before(count)) return;
  throw Error({}, fmt::format("{}, needs {} indices, not {}", describe(array), array.extents.rank(), count),
              "give an index for each dimension, as in `x[i, j]`; `:` takes a whole one");
}

Indexing classify_one(const Indexed& array, const IndexForm& index) {
  const Extents& extents = array.extents;
  if (is_mask(array, index)) return {Kind::Mask};
  if (is_position(array, index)) {
    require_enough(array, static_cast<int>(index.shape.count()));
    return {Kind::Position, extents.rank() == 1};
  }
  if (index.kind != Form::Colon && index.shape.count() > 0 && !extents.is_vector()) {
    if (index.kind == Form::Number) require_enough(array, 1);
    fail("an index of size {} is neither a position in {}, nor a mask of that size", size_text(index.shape),
         describe(array));
  }
  if (!is_vector(index.shape)) return {Kind::Table};
  return {.kind = Kind::Flat,
          .gives_column = index.kind != Form::Number && extents.rank() == 2 && array.declared_rank != 1 &&
                          extents.is_one(1) && !extents.is_one(0) && extents.shape[0] != 0};
}

}  // namespace

bool is_mask(const Indexed& array, const IndexForm& index) {
  if (index.kind != Form::Array) return false;
  const Extents& extents = array.extents;
  if (index.is_comparison) {
    if (!same_but_for_ones(index.shape, extents.all()))
      fail("the mask has size {}, but it indexes {}", size_text(index.shape), describe(array));
    return true;
  }
  if (extents.rank() < 2 || array.declared_rank == 1 || index.shape.rank < 2) return false;
  for (int d = 0; d < max_rank; ++d) {
    if (extents.is_one(d) != (index.shape[d] == 1)) return false;
  }
  return extents.all().extents == index.shape.extents;
}

Indexing classify(const Indexed& array, std::span<const IndexForm> indices) {
  if (indices.empty()) fail("an index is missing between the brackets");
  if (indices.size() == 1) return classify_one(array, indices[0]);
  if (std::ssize(indices) > max_rank) fail("an array takes at most {} indices", max_rank);
  require_enough(array, static_cast<int>(indices.size()));
  for (const IndexForm& index : indices) {
    if (!is_vector(index.shape))
      fail("an index is a number or a vector, not an array of size {}", size_text(index.shape));
  }
  // A vec is one row, but `v[i,0]` is `v[i]`.
  const bool is_row = array.extents.rank() == 1 && (array.declared_rank > 1 || !indices[1].is_zero);
  return {Kind::Each, is_row,
          indices.size() == 2 && (is_row || array.extents.rank() == 2) && indices[0].kind != Form::Number &&
              indices[1].kind == Form::Number};
}

}  // namespace qc
