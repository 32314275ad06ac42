#include "compiler/support/extents.h"

#include <algorithm>

#include "compiler/support/shapes.h"

namespace qc {

bool Extents::ends_before(int first) const {
  for (int d = rank() - 1; d >= first; --d) {
    if (!is_one(d)) return false;
  }
  return true;
}

bool Extents::is_vector() const {
  if (rank() < 2) return true;
  int long_dimensions = 0;
  for (int d = 0; d < rank() && long_dimensions < 2; ++d) long_dimensions += !is_one(d);
  return long_dimensions < 2;
}

Shape Extents::all() const {
  Shape known = shape;
  for (int d = 0; d < rank(); ++d) known.extents[d] = shape[d] == unknown ? ask(d) : shape[d];
  return known;
}

std::string Extents::text() const {
  if (std::ranges::count(shape.extents, unknown) == 0) return "whose size is " + size_text(shape);
  return "a " + std::string(array_kind(rank()));
}

}  // namespace qc
