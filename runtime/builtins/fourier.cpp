// Fourier transforms: by cuFFT on a CUDA device, by the kernels of stdlib/fourier.q on other GPUs, and else
// by FFTW.
#include "compiler/support/thresholds_images.h"
#include "runtime/builtins/cuda_libraries.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/fftw.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/tables.h"

namespace qc {
namespace {

constexpr int forward = -1;
constexpr int inverse = 1;

// Null if a length has a prime factor that is too large for them.
ArrayPtr transform_by_kernels(const Call& call, const ArrayPtr& input, const Transform& transform) {
  const Value arguments[] = {input, Number::of_integer(0, transform.type), Number::of_count(transform.first),
                             Number::of_count(transform.count), Number::of_integer(transform.sign)};
  const Value result = call.context.call_library("_transform_by_kernels", arguments, call.location);
  return result.array() ? result.array()->shared_from_this() : nullptr;
}

Results transform(const Call& call, int first, int count, int sign) {
  const ArrayPtr input = call.array(0);
  const Transform wanted{complex_type(inexact_type(input->type(), call.scalar())), first, count, sign};
  if (input->count() == 0) return {converted(*input, wanted.type)};
  ArrayPtr result;
  if (input->count() >= threshold::large_count() && runs_on_gpu(call.context)) {
    result = transform_on_cuda(call, input, wanted);
    if (!result && (wanted.type == Type::C32 || kernels_have_doubles(call.context)))
      result = transform_by_kernels(call, input, wanted);
  }
  return {result ? result : transform_on_host(call.context, *input, wanted)};
}

template <int dimensions, int sign>
Results transform_leading(const Call& call) {
  return transform(call, dimensions == 1 ? default_dimension(*call.array(0)) : 0, dimensions, sign);
}

// Of each x[k, :, :].
template <int sign>
Results transform_pages(const Call& call) {
  return transform(call, 1, 2, sign);
}

}  // namespace

Builtins fourier_builtins() {
  static constexpr Builtin table[] = {
      {"fft1", 1, 1, transform_leading<1, forward>},  {"ifft1", 1, 1, transform_leading<1, inverse>},
      {"fft2", 1, 1, transform_leading<2, forward>},  {"ifft2", 1, 1, transform_leading<2, inverse>},
      {"fft3", 1, 1, transform_leading<3, forward>},  {"ifft3", 1, 1, transform_leading<3, inverse>},
      {"_fft_pages", 1, 1, transform_pages<forward>}, {"_ifft_pages", 1, 1, transform_pages<inverse>},
  };
  return table;
}

}  // namespace qc
