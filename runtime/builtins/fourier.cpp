// Fourier transforms by FFTW, or by cuFFT on a CUDA device.
#include <fftw3.h>

#include <mutex>

#include "runtime/builtins/cuda_libraries.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"
#include "runtime/core/host_memory.h"
#include "runtime/core/shared_library.h"

namespace qc {
namespace {

std::mutex planner_mutex;  // FFTW may execute plans in several threads, but not make or destroy them.

// A bound on the numbers that FFTW allocates for its tables and buffers. It aborts if it cannot have them.
size_t workspace_items(size_t length) {
  // A large prime factor is transformed as a convolution of twice its length.
  size_t prime = length;
  for (size_t factor = 2; factor * factor <= prime;) prime % factor == 0 ? prime /= factor : ++factor;
  return 2 * length + 8 * prime + (size_t{1} << 20);
}

// Some lines of one length, side by side in memory, with FFTW's plan for transforming them. The two
// precisions of FFTW differ only in their prefix and in the types that their pointers name.
template <class Real>
class Strip {
 public:
  using Complex = std::complex<Real>;

  Strip(int lines, int length, int sign) : length_(length), items_(static_cast<size_t>(lines) * length) {
    using MakePlan = void*(int, const int*, int, Complex*, const int*, int, int, Complex*, const int*, int,
                           int, int, unsigned);
    const std::lock_guard lock(planner_mutex);
    require_room(workspace_items(length) * sizeof(Complex), "FFTW");
    execute_ = fftw<void(void*)>("execute");
    destroy_ = fftw<void(void*)>("destroy_plan");
    plan_ = fftw<MakePlan>("plan_many_dft")(1, &length, lines, items_.data(), nullptr, 1, length,
                                            items_.data(), nullptr, 1, length, sign, FFTW_ESTIMATE);
    if (!plan_) fail("FFTW cannot transform a length of {}", length);
  }
  Strip(const Strip&) = delete;
  Strip& operator=(const Strip&) = delete;
  ~Strip() {
    const std::lock_guard lock(planner_mutex);
    destroy_(plan_);
  }

  Complex& at(size_t line, int64_t k) { return items_[line * length_ + k]; }
  void transform() { execute_(plan_); }

 private:
  template <class Function>
  static Function* fftw(const std::string& name) {
    constexpr bool is_single = std::is_same_v<Real, float>;
    static const SharedLibrary library({is_single ? "libfftw3f.so.3" : "libfftw3.so.3"});
    if (!library) fail("Fourier transforms need FFTW: {}", library.why_not_open());
    return library.get<Function>(((is_single ? "fftwf_" : "fftw_") + name).c_str());
  }

  void (*execute_)(void*) = nullptr;
  void (*destroy_)(void*) = nullptr;
  int64_t length_;
  std::vector<Complex> items_;
  void* plan_ = nullptr;
};

// Lines are copied to a strip and back. FFTW finds that trick for columns only when it may spend seconds on
// measuring, and without it takes several times as long.
template <class Real>
void transform_along(Array& array, int dimension, int sign) {
  const Shape view = shape_around(array, dimension);
  const int64_t length = view[1];
  const int64_t stride = view[2];
  if (length == 1) return;
  const int64_t lines = view[0] * stride;
  const int64_t width = std::min<int64_t>(lines, stride == 1 ? 1 : 8);
  const auto scale = static_cast<Real>(sign == FFTW_FORWARD ? 1 : 1.0 / static_cast<double>(length));
  Strip<Real> strip(static_cast<int>(width), static_cast<int>(length), sign);
  std::complex<Real>* const data = writable_samples<std::complex<Real>>(array).data();
  std::vector<std::complex<Real>*> starts;
  for (int64_t first = 0; first < lines; first += width) {
    poll_interrupt();
    starts.clear();
    for (int64_t line = first; line < std::min(first + width, lines); ++line) {
      starts.push_back(data + line / stride * length * stride + line % stride);
    }
    for (int64_t k = 0; k < length; ++k) {
      for (size_t i = 0; i < starts.size(); ++i) strip.at(i, k) = starts[i][k * stride];
    }
    strip.transform();
    for (int64_t k = 0; k < length; ++k) {
      for (size_t i = 0; i < starts.size(); ++i) starts[i][k * stride] = scale * strip.at(i, k);
    }
  }
}

template <int dimensions, int sign>
Results transform(const Call& call) {
  const ArrayPtr input = call.array(0);
  const Type type = complex_type(inexact_type(input->type(), call.scalar()));
  if (input->count() == 0) return {converted(*input, type)};
  const int first = dimensions == 1 ? default_dimension(*input) : 0;
  if (const ArrayPtr result = transform_on_cuda(call, input, type, first, dimensions, sign)) return {result};
  const ArrayPtr result = converted(*input, type);
  for (int d = first; d < first + dimensions; ++d) {
    (type == Type::C32 ? transform_along<float> : transform_along<double>)(*result, d, sign);
  }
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
