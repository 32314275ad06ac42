// cuFFT and cuBLAS, so that large arrays stay on a CUDA device. Where the device is another, the work is
// small, or the library is not installed or refuses, these decline and other code does the work.
#pragma once

#include "runtime/builtins/fftw.h"

namespace qc {

// Null if it declines.
ArrayPtr transform_on_cuda(const Call& call, const ArrayPtr& input, const Transform& transform);

// As transform_real_rows_on_host(), but `from` may have any precision, or be of integers.
bool transform_real_rows_on_cuda(const Call& call, const ArrayPtr& from, const ArrayPtr& to);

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
