// Fourier transforms on the host's threads, by FFTW.
#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// A transform of `count` dimensions from `first` on, into an array of the complex `type`.
struct Transform {
  Type type;
  int first;
  int count;
  int sign;                    // Of the exponent: 1 for the inverse, which divides by the lengths.
  bool may_overwrite = false;  // The input, which then has that type, may become the result.
};

ArrayPtr transform_on_host(Context& context, const ArrayPtr& input, const Transform& transform);

// From real rows to the first halves of their spectra if `to` is complex, and else back. A row is a line
// along the last dimension. The arrays have one precision and are not empty.
void transform_real_rows_on_host(Context& context, Array& from, Array& to);

}  // namespace qc
