#pragma once

#include <functional>
#include <string>

#include "compiler/support/types.h"

namespace qc {

// The extents of an array, for the rules that the host and the compiler share. The host knows them all. The
// compiler ties its code to each answer that it gives, so a rule asks no more than it needs.
struct Extents {
  static constexpr int64_t unknown = -1;

  Shape shape;
  // For the extents that are unknown.
  std::function<bool(int dimension)> ask_if_one = {};
  std::function<int64_t(int dimension)> ask = {};

  int rank() const { return shape.rank; }
  bool is_one(int d) const { return shape[d] == unknown ? ask_if_one(d) : shape[d] == 1; }
  // Whether there is nothing but extents of 1 from dimension `first` on.
  bool ends_before(int first) const;
  // At most one extent is not 1.
  bool is_vector() const;
  Shape all() const;
  std::string text() const;  // "whose size is [2,3]", or "a mat".
};

}  // namespace qc
