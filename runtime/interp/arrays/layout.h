#pragma once

#include "compiler/support/shapes.h"
#include "runtime/core/array.h"

namespace qc::interp {

using Position = std::array<int64_t, max_rank>;

// Where in an array the elements of a slice lie. The offset of a position is `base` plus one step for each
// axis. An axis of extent 1 takes no step, so that it repeats under broadcasting.
struct Layout {
  // A step to an element that 'safe leaves out. It makes the whole offset negative.
  static constexpr int64_t outside = -(int64_t{1} << 56);

  struct Axis {
    int64_t stride = 0;
    ArrayPtr table;  // The steps as int64, where they are not evenly spaced.

    int64_t step(int64_t i) const {
      return table ? reinterpret_cast<const int64_t*>(table->read())[i] : i * stride;
    }
    bool operator==(const Axis&) const = default;
  };

  Shape shape;
  int64_t base = 0;
  std::array<Axis, max_rank> axes;

  static Layout dense(const Shape& shape);

  int64_t offset(const Position& position) const {
    int64_t sum = base;
    for (int d = 0; d < shape.rank; ++d) sum += axes[d].step(position[d]);
    return sum;
  }
  // Evenly spaced and inside the array, so that no two positions share an element.
  bool is_regular() const;
  bool operator==(const Layout&) const = default;
};

template <class Sequence>
Shape flat_shape(const Sequence& sequence) {
  Shape shape;
  shape.rank = 1;
  shape.extents[0] = std::ssize(sequence);
  return shape;
}

// Calls `visit` with the first position of each run along the last dimension, in row-major order.
template <class Visit>
void for_each_row(const Shape& shape, const Visit& visit) {
  if (shape.count() == 0) return;
  Position p{};
  do {
    visit(p);
  } while (shape.advance(p, shape.rank - 1));
}

}  // namespace qc::interp
