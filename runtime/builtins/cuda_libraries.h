// cuFFT and cuBLAS, so that large arrays stay on a CUDA device. Where the device is another, the work is
// small or the library is not installed, these decline and the host does the work.
#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// The transform of `count` dimensions from `first` on, as an array of `type`, or null. The extents before
// `first` are 1, and `sign` is that of the exponent: 1 for the inverse.
ArrayPtr transform_on_cuda(const Call& call, const ArrayPtr& input, Type type, int first, int count,
                           int sign);

// [rows, inner] times [inner, columns], all of one element type.
struct Product {
  Array& a;
  Array& b;
  Array& result;
  int rows;
  int inner;
  int columns;
};

bool multiply_on_cuda(Context& context, const Product& product);

}  // namespace qc
