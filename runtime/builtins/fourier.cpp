// Fourier transforms: by cuFFT on a CUDA device, by the kernels of stdlib/fourier_kernels.q on other GPUs,
// and else by FFTW.
#include <fmt/ranges.h>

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
    try {
      result =
          call.context.call_library("_transform_along", arguments, call.location).array()->shared_from_this();
    } catch (const Refusal&) {
      return nullptr;
    }
  }
  return result;
}

bool is_work_for_a_gpu(const Call& call, const Array& array) {
  if (array.count() < threshold::large_count()) return false;
  constexpr double work_of_an_element = 400;
  expect_work(call.context, "fft", work_of_an_element * static_cast<double>(array.count()),
              2 * array.bytes());
  return runs_on_gpu(call.context);
}

Type spectrum_type(const Call& call, const Array& array) {
  return complex_type(inexact_type(array.type(), call.scalar()));
}

// If the input `is_spent`, nobody reads it again.
ArrayPtr transform(const Call& call, const ArrayPtr& input, int first, int count, int sign, bool is_spent) {
  const Type type = spectrum_type(call, *input);
  const Transform wanted{type, first, count, sign, is_spent && input->type() == type};
  if (input->count() == 0) return converted(*input, wanted.type);
  ArrayPtr result;
  if (is_work_for_a_gpu(call, *input)) {
    result = transform_on_cuda(call, input, wanted);
    if (!result) result = transform_by_kernels(call, input, wanted);
  }
  return result ? result : transform_on_host(call.context, input, wanted);
}

// Whether the first argument is the value of an expression, which no variable holds.
bool is_temporary(const Call& call) {
  const auto* array = std::get_if<ArrayPtr>(call.arguments.data());
  return array && holders(*array) == 1 && !(*array)->is_lent && !(*array)->is_read_only && !(*array)->widens;
}

template <int dimensions, int sign>
Results transform_leading(const Call& call) {
  const bool is_spent = is_temporary(call);
  const ArrayPtr input = call.array(0);
  const int first = call.count() > 1  ? dimension_argument(call, 1)
                    : dimensions == 1 ? default_dimension(*input)
                                      : 0;
  return {transform(call, input, first, dimensions, sign, is_spent)};
}

// Of each x[k, ...]. It may overwrite x.
template <int sign>
Results transform_pages(const Call& call) {
  const ArrayPtr pages = call.array(0);
  return {transform(call, pages, 1, pages->rank() - 1, sign, true)};
}

// See transform_real_rows_on_host().
void transform_real_rows(const Call& call, const ArrayPtr& from, const ArrayPtr& to) {
  const bool is_forward = is_complex(to->type());
  if (!is_work_for_a_gpu(call, is_forward ? *from : *to)) {
    const bool needs_conversion = is_integer(from->type());
    transform_real_rows_on_host(call.context,
                                needs_conversion ? *converted(*from, real_type(to->type())) : *from, *to);
  } else if (!transform_real_rows_on_cuda(call, from, to)) {
    const Value arguments[] = {from, to};
    call.context.call_library(is_forward ? "_half_spectra_into" : "_real_rows_into", arguments,
                              call.location);
  }
}

Shape half_spectrum_shape(Shape shape) {
  int64_t& length = shape.extents[shape.rank - 1];
  if (length > 0) length = length / 2 + 1;
  return shape;
}

Results rfftn(const Call& call) {
  const ArrayPtr input = real_array(call, 0);
  const auto rows = std::make_shared<Array>(spectrum_type(call, *input), half_spectrum_shape(input->shape()));
  if (input->count() > 0) transform_real_rows(call, input, rows);
  return {input->rank() > 1 ? transform(call, rows, 0, input->rank() - 1, forward, true) : rows};
}

Results irfftn(const Call& call) {
  bool is_spent = is_temporary(call);
  ArrayPtr spectrum = call.array(0);
  std::vector<int64_t> sizes = whole_numbers(call, 1);
  // The size of a vec is [1, n].
  if (spectrum->rank() == 1 && sizes.size() == 2 && sizes[0] == 1) sizes.erase(sizes.begin());
  if (std::ssize(sizes) != spectrum->rank()) {
    fail("`irfftn` needs a size for each dimension of its spectrum of size {}, not [{}]",
         size_text(spectrum->shape()), fmt::join(sizes, ","));
  }
  const Type type = spectrum_type(call, *spectrum);
  const auto result = std::make_shared<Array>(real_type(type), Shape(sizes));
  if (result->count() == 0) return {result};
  if (const Shape shape = half_spectrum_shape(result->shape());
      shape != spectrum->shape() || type != spectrum->type()) {
    const auto fitted = std::make_shared<Array>(type, shape);
    const Value arguments[] = {spectrum, fitted};
    call.context.call_library("_crop_or_pad_into", arguments, call.location);
    spectrum = fitted;
    is_spent = true;
  }
  if (result->count() > sizes.back())
    spectrum = transform(call, spectrum, 0, result->rank() - 1, inverse, is_spent);
  transform_real_rows(call, spectrum, result);
  return {result};
}

}  // namespace

Builtins fourier_builtins() {
  static constexpr Builtin table[] = {
      {"fft1", 1, 2, transform_leading<1, forward>},
      {"ifft1", 1, 2, transform_leading<1, inverse>},
      {"fft2", 1, 1, transform_leading<2, forward>},
      {"ifft2", 1, 1, transform_leading<2, inverse>},
      {"fft3", 1, 1, transform_leading<3, forward>},
      {"ifft3", 1, 1, transform_leading<3, inverse>},
      {"rfftn", 1, 1, rfftn},
      {"irfftn", 2, 2, irfftn},
      {"_fft_pages", 1, 1, transform_pages<forward>},
      {"_ifft_pages", 1, 1, transform_pages<inverse>},
  };
  return table;
}

}  // namespace qc
