// Fourier transforms by FFTW, or by cuFFT on a CUDA device.
#include <fftw3.h>

#include <mutex>

#include "runtime/builtins/cuda_libraries.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/shared_library.h"

namespace qc {
namespace {

// The dimensions that are transformed, and those that only repeat the transform.
struct Layout {
  std::vector<fftw_iodim64> transformed;
  std::vector<fftw_iodim64> repeated;
  int64_t length = 1;

  Layout(const Shape& shape, int first, int count) {
    int64_t stride = shape.count();
    for (int d = 0; d < max_rank; ++d) {
      stride /= shape[d];
      const bool is_transformed = d >= first && d < first + count;
      (is_transformed ? transformed : repeated).push_back({shape[d], stride, stride});
      if (is_transformed) length *= shape[d];
    }
  }
};

std::mutex planner_mutex;  // FFTW may execute plans in several threads, but not make or destroy them.

// The two precisions of FFTW differ in their prefix and in the types that their pointers name.
template <class Real>
void transform_in_place(Array& array, const Layout& layout, int sign) {
  constexpr bool is_single = std::is_same_v<Real, float>;
  static const SharedLibrary fftw({is_single ? "libfftw3f.so.3" : "libfftw3.so.3"});
  if (!fftw) fail("Fourier transforms need FFTW: {}", fftw.why_not_open());
  const std::string prefix = is_single ? "fftwf_" : "fftw_";
  using MakePlan = void*(int, const fftw_iodim64*, int, const fftw_iodim64*, Real*, Real*, int, unsigned);
  using UsePlan = void(void*);

  Real* const data = writable_samples<Real>(array).data();
  std::unique_lock planning(planner_mutex);
  void* const plan = fftw.get<MakePlan>((prefix + "plan_guru64_dft").c_str())(
      std::ssize(layout.transformed), layout.transformed.data(), std::ssize(layout.repeated),
      layout.repeated.data(), data, data, sign, FFTW_ESTIMATE);
  if (!plan) fail("FFTW cannot transform an array of size {}", array.shape().text());
  planning.unlock();
  fftw.get<UsePlan>((prefix + "execute").c_str())(plan);
  planning.lock();
  fftw.get<UsePlan>((prefix + "destroy_plan").c_str())(plan);
  planning.unlock();

  if (sign == FFTW_FORWARD) return;
  const auto scale = static_cast<Real>(1.0 / static_cast<double>(layout.length));
  for (Real& part : std::span(data, 2 * array.count())) part *= scale;
}

template <int dimensions, int sign>
Results transform(const Call& call) {
  const ArrayPtr input = call.array(0);
  const Type type = complex_type(inexact_type(input->type(), call.scalar()));
  if (input->count() == 0) return {converted(*input, type)};
  const int first = dimensions == 1 ? default_dimension(*input) : 0;
  const Layout layout(visible_shape(*input), first, dimensions);
  if (const ArrayPtr result = transform_on_cuda(call, input, type, first, dimensions, sign)) {
    const Value arguments[] = {result,
                               Number::of_real(1.0 / static_cast<double>(layout.length), real_type(type))};
    if (sign == FFTW_BACKWARD) call.context.call_library("_scale", arguments, call.location);
    return {result};
  }
  const ArrayPtr result = converted(*input, type);
  (type == Type::C32 ? transform_in_place<float> : transform_in_place<double>)(*result, layout, sign);
  return {result};
}

}  // namespace

Builtins fourier_builtins() {
  static constexpr Builtin table[] = {
      {"fft1", 1, 1, transform<1, FFTW_FORWARD>},   {"fft2", 1, 1, transform<2, FFTW_FORWARD>},
      {"fft3", 1, 1, transform<3, FFTW_FORWARD>},   {"ifft1", 1, 1, transform<1, FFTW_BACKWARD>},
      {"ifft2", 1, 1, transform<2, FFTW_BACKWARD>}, {"ifft3", 1, 1, transform<3, FFTW_BACKWARD>},
  };
  return table;
}

}  // namespace qc
