#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace qc::order {

// Of a square whose rows are vectors. Interleaving the first half of the rows with the second rotates the
// bits of an element's offset by one, so in the end those of its row and of its column have changed places.
template <class Element, size_t... lane>
void transpose_square(const Element* from, int64_t from_step, Element* to, int64_t to_step,
                      std::index_sequence<lane...> /*lanes*/) {
  constexpr size_t side = sizeof...(lane);
  using Vector [[gnu::vector_size(side * sizeof(Element))]] = Element;
  Vector rows[side];
  (std::memcpy(&rows[lane], from + lane * from_step, sizeof(Vector)), ...);
#pragma GCC unroll 4
  for (size_t round = 1; round < side; round *= 2) {
    Vector mixed[side];
#pragma GCC unroll 8
    for (size_t i = 0; i < side / 2; ++i) {
      mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + side / 2], (lane / 2 + lane % 2 * side)...);
      mixed[2 * i + 1] =
          __builtin_shufflevector(rows[i], rows[i + side / 2], (lane / 2 + lane % 2 * side + side / 2)...);
    }
    ((rows[lane] = mixed[lane]), ...);
  }
  (std::memcpy(to + lane * to_step, &rows[lane], sizeof(Vector)), ...);
}

// to[j * to_step + i] = from[i * from_step + j]. One of the two sides should be short, for the cache's sake.
template <class Element>
void transpose(const Element* from, int64_t from_step, Element* to, int64_t to_step, int64_t rows,
               int64_t columns) {
  constexpr int64_t side = 16 / sizeof(Element);
  for (int64_t top = 0; top < rows; top += side) {
    const int64_t height = std::min(side, rows - top);
    int64_t j = 0;
    for (; height == side && j + side <= columns; j += side) {
      transpose_square(from + top * from_step + j, from_step, to + j * to_step + top, to_step,
                       std::make_index_sequence<side>());
    }
    for (int64_t i = top; i < top + height; ++i) {
      for (int64_t rest = j; rest < columns; ++rest) to[rest * to_step + i] = from[i * from_step + rest];
    }
  }
}

}  // namespace qc::order
