#include "runtime/builtins/matrix_product.h"

#include <cblas.h>

#include <algorithm>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/blas.h"
#include "runtime/builtins/cuda_libraries.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/unwritten.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

// Unsigned sums wrap as the language's integers do.
template <class T, class Sum>
void by_loops(const Product& product) {
  const auto& [a, b, result, rows, inner, columns] = product;
  const std::span left = samples<T>(a);
  const std::span right = samples<T>(b);
  std::vector<Sum> sums(columns);
  for (int64_t i = 0; i < rows; ++i) {
    poll_interrupt();
    std::ranges::fill(sums, Sum());
    for (int64_t k = 0; k < inner; ++k) {
      const Sum factor = left[i * inner + k];
      for (int64_t j = 0; j < columns; ++j) sums[j] += factor * Sum(right[k * columns + j]);
    }
    std::ranges::transform(sums, writable_samples<T>(result).data() + i * columns,
                           [](Sum sum) { return T(sum); });
  }
}

void multiply_by_loops(const Product& product) {
  switch (product.result.type()) {
    case Type::F32: return by_loops<float, double>(product);
    case Type::F64: return by_loops<double, double>(product);
    case Type::C32: return by_loops<std::complex<float>, std::complex<double>>(product);
    case Type::C64: return by_loops<std::complex<double>, std::complex<double>>(product);
    case Type::I32:
    case Type::U32: return by_loops<uint32_t, uint32_t>(product);
    default: return by_loops<uint64_t, uint64_t>(product);
  }
}

template <class Gemm, class T, class Factor>
void by_blas(const Product& product, const char* name, Factor one, Factor zero) {
  const SharedLibrary& blas = BlasCall::library();
  const auto& [a, b, result, rows, inner, columns] = product;
  // Arrays take their memory at first use, which must come before the look at what is left.
  const T* left = samples<T>(a).data();
  const T* right = samples<T>(b).data();
  T* into = writable_samples<T>(result).data();
  const BlasCall call;
  blas.get<Gemm>(name)(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, inner, one, left, inner,
                       right, columns, zero, into, columns);
}

template <class Gemm, class T>
void by_complex_blas(const Product& product, const char* name) {
  const std::complex<T> one = 1;
  const std::complex<T> zero = 0;
  by_blas<Gemm, std::complex<T>>(product, name, &one, &zero);
}

void multiply_by_blas(const Product& product) {
  switch (product.result.type()) {
    case Type::F32: return by_blas<decltype(cblas_sgemm), float>(product, "cblas_sgemm", 1.F, 0.F);
    case Type::F64: return by_blas<decltype(cblas_dgemm), double>(product, "cblas_dgemm", 1., 0.);
    case Type::C32: return by_complex_blas<decltype(cblas_cgemm), float>(product, "cblas_cgemm");
    default: return by_complex_blas<decltype(cblas_zgemm), double>(product, "cblas_zgemm");
  }
}

void multiply(Context& context, const Product& product) {
  const double products = static_cast<double>(product.rows) * product.inner * product.columns;
  if (products < 4 * threshold::large_count() || is_integer(product.result.type()))
    return multiply_by_loops(product);
  expect_work(context, "product", products * byte_size(product.result.type()) / 4,
              product.a.bytes() + product.b.bytes() + product.result.bytes());
  if (multiply_on_cuda(context, product)) return;
  // The kernel has a position for each element of the result.
  const bool fills_a_gpu =
      product.a.rank() == 2 && product.b.rank() == 2 && product.result.count() >= threshold::large_count();
  const bool has_type = real_type(product.result.type()) == Type::F32 || kernels_have_doubles(context);
  if (!fills_a_gpu || !runs_on_gpu(context) || !has_type) return multiply_by_blas(product);
  const Value arguments[] = {product.a.shared_from_this(), product.b.shared_from_this(),
                             product.result.shared_from_this()};
  context.call_library("_multiply_into", arguments, {});
}

}  // namespace

ArrayPtr matrix_product(Context& context, Array& a, Array& b) {
  const ProductShape shape = product_shape(a.shape(), b.shape());
  if (context.options().check) {
    for (Array* factor : {&a, &b}) require_written(*factor, "the matrix product");
  }
  const Type type = common_type(a.type(), b.type());
  auto result = std::make_shared<Array>(type, shape.result);
  result->widens = a.widens && b.widens;
  const ArrayPtr new_a = a.type() == type ? nullptr : converted(a, type);
  const ArrayPtr new_b = b.type() == type ? nullptr : converted(b, type);
  multiply(context, {new_a ? *new_a : a, new_b ? *new_b : b, *result, static_cast<int>(shape.rows),
                     static_cast<int>(shape.inner), static_cast<int>(shape.columns)});
  return result;
}

}  // namespace qc
