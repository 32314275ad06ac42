#pragma once

#include "runtime/builtins/elements.h"

namespace qc {

// While it lives, an array has another shape.
class Reshaped {
 public:
  Reshaped(Array& array, const Shape& shape) : array_(array), own_shape_(array.shape()) {
    array.reshape(shape);
  }
  Reshaped(const Reshaped&) = delete;
  Reshaped& operator=(const Reshaped&) = delete;
  ~Reshaped() { array_.reshape(own_shape_); }

 private:
  Array& array_;
  Shape own_shape_;
};

}  // namespace qc
