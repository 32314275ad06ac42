// Fourier transforms on the host's threads, by FFTW.
#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// A transform of `count` dimensions from `first` on, into an array of the complex `type`.
struct Transform {
  Type type;
  int first;
  int count;
  int sign;  // Of the exponent: 1 for the inverse, which divides by the lengths.
};

ArrayPtr transform_on_host(Context& context, Array& input, const Transform& transform);

}  // namespace qc
