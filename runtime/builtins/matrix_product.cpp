#include "runtime/builtins/matrix_product.h"

#include <cblas.h>

#include <algorithm>

#include "runtime/builtins/elements.h"
#include "runtime/core/console.h"
#include "runtime/core/shared_library.h"

namespace qc {
namespace {

// [rows, inner] times [inner, columns], all of one element type.
struct Product {
  Array& a;
  Array& b;
  Array& result;
  int rows;
  int inner;
  int columns;

  // Unsigned sums wrap as the language's integers do.
  template <class T, class Sum>
  void by_loops() const {
    const T* left = samples<T>(a).data();
    const T* right = samples<T>(b).data();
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

  template <class Gemm, class T, class Factor>
  void by_blas(const char* name, Factor one, Factor zero) const {
    static const SharedLibrary blas({"libopenblas.so.0"});
    if (!blas) fail("the product of large matrices needs OpenBLAS: {}", blas.why_not_open());
    blas.get<Gemm>(name)(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, inner, one,
                         samples<T>(a).data(), inner, samples<T>(b).data(), columns, zero,
                         writable_samples<T>(result).data(), columns);
  }

  bool is_small() const { return static_cast<double>(rows) * inner * columns < 4 * large_count; }

  template <class Gemm, class T>
  void of_reals(const char* name) const {
    return is_small() ? by_loops<T, double>() : by_blas<Gemm, T, T>(name, 1, 0);
  }

  template <class Gemm, class T>
  void of_complexes(const char* name) const {
    const T one = 1;
    const T zero = 0;
    return is_small() ? by_loops<T, std::complex<double>>() : by_blas<Gemm, T>(name, &one, &zero);
  }

  void compute() const {
    switch (result.type()) {
      case Type::F32: return of_reals<decltype(cblas_sgemm), float>("cblas_sgemm");
      case Type::F64: return of_reals<decltype(cblas_dgemm), double>("cblas_dgemm");
      case Type::C32: return of_complexes<decltype(cblas_cgemm), std::complex<float>>("cblas_cgemm");
      case Type::C64: return of_complexes<decltype(cblas_zgemm), std::complex<double>>("cblas_zgemm");
      case Type::I32:
      case Type::U32: return by_loops<uint32_t, uint32_t>();
      default: return by_loops<uint64_t, uint64_t>();
    }
  }
};

}  // namespace

ArrayPtr matrix_product(Context& /*context*/, Array& a, Array& b) {
  const Shape left = visible_shape(a);
  const bool b_is_column = b.rank() == 1 && left[1] != 1;
  const Shape right = b_is_column ? Shape{b.count(), 1} : visible_shape(b);
  if (left[1] != right[0] || left[2] * left[3] != 1 || right[2] * right[3] != 1) {
    throw Error({},
                fmt::format("the sizes {} and {} do not fit in a matrix product", left.text(),
                            visible_shape(b).text()),
                "`.*` multiplies element by element");
  }
  const Type type = common_type(a.type(), b.type());
  const bool is_vec = a.rank() == 1 || b_is_column;
  auto result = std::make_shared<Array>(type, is_vec ? Shape{left[0] * right[1]} : Shape{left[0], right[1]});
  result->widens = a.widens && b.widens;
  const ArrayPtr new_a = a.type() == type ? nullptr : converted(a, type);
  const ArrayPtr new_b = b.type() == type ? nullptr : converted(b, type);
  Product{new_a ? *new_a : a,        new_b ? *new_b : b,        *result,
          static_cast<int>(left[0]), static_cast<int>(left[1]), static_cast<int>(right[1])}
      .compute();
  return result;
}

}  // namespace qc
