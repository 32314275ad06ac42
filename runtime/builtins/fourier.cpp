// Fourier transforms: by cuFFT on a CUDA device, by the kernels of stdlib/fourier_kernels.q on other GPUs,
// and else by FFTW.
#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/builtins/cuda_libraries.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/fftw.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/tables.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

constexpr int forward = -1;
constexpr int inverse = 1;

// As few powers of a prime as make up `length`, each at most 16. None if it has a larger prime.
std::vector<int64_t> small_factors(int64_t length) {
  std::vector<int64_t> factors;
  for (const auto& [prime, most] : {std::pair{2, 4}, {3, 2}, {5, 1}, {7, 1}, {11, 1}, {13, 1}}) {
    int count = 0;
    for (; length % prime == 0; length /= prime) ++count;
    for (int64_t parts = divide_up(count, most); parts > 0; --parts) {
      factors.push_back(1);
      for (int64_t power = divide_up(count, parts); power > 0; --power, --count) factors.back() *= prime;
    }
  }
  return length == 1 ? factors : std::vector<int64_t>{};
}

// Null for what the kernels cannot do.
ArrayPtr transform_by_kernels(const Call& call, const ArrayPtr& input, const Transform& transform) {
  constexpr int64_t most_elements = 1 << 28;
  constexpr int64_t largest_block = 256;
  // Blocks share only `scalar`s, so doubles take one factor in a pass.
  const bool can_share = transform.type == complex_type(call.scalar());
  if (input->count() >= most_elements ||
      call.context.launcher().device().max_block_positions() < largest_block ||
      !(can_share || (transform.type == Type::C64 && kernels_have_doubles(call.context))))
    return nullptr;
  std::map<int, std::vector<int64_t>> pairs;  // For each dimension, the two factors of each pass.
  for (int d = transform.first; d < transform.first + transform.count; ++d) {
    const int64_t length = visible_shape(*input)[d];
    for (const int64_t factor : small_factors(length)) {
      pairs[d].push_back(factor);
      if (!can_share) pairs[d].push_back(1);
    }
    if (length > 1 && !pairs.contains(d)) return nullptr;
  }
  ArrayPtr result;
  for (auto& [d, factors] : pairs) {
    if (factors.size() % 2 == 1) factors.push_back(1);
    // With the smaller factor first, all the positions of a block load.
    for (size_t i = 0; i < factors.size(); i += 2) {
      if (factors[i + 1] > 1 && factors[i] > factors[i + 1]) std::swap(factors[i], factors[i + 1]);
    }
    const Value arguments[] = {result ? result : input, Number::of_integer(0, transform.type),
                               Number::of_count(d), Number::of_integer(transform.sign),
                               vector_of_counts(factors)};
    result =
        call.context.call_library("_transform_along", arguments, call.location).array()->shared_from_this();
  }
  return result;
}

Results transform(const Call& call, int first, int count, int sign) {
  const ArrayPtr input = call.array(0);
  const Transform wanted{complex_type(inexact_type(input->type(), call.scalar())), first, count, sign};
  if (input->count() == 0) return {converted(*input, wanted.type)};
  ArrayPtr result;
  if (input->count() >= threshold::large_count() && runs_on_gpu(call.context)) {
    result = transform_on_cuda(call, input, wanted);
    if (!result) result = transform_by_kernels(call, input, wanted);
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
