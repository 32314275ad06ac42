// Decompositions by LAPACKE. They work in double precision, and round only their results.
#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/builtins/blas.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"

namespace qc {
namespace {

const SharedLibrary& lapacke() {
  static const SharedLibrary library = SharedLibrary::plugin("lapacke");
  return library;
}

std::complex<double> entry(Array& array, int64_t offset) {
  const Number number = array.get(offset);
  return {number.real, number.imag};
}

// A row-major working copy, of doubles or complex doubles.
struct Matrix {
  ArrayPtr array;

  Matrix(Type type, int64_t rows, int64_t columns)
      : array(std::make_shared<Array>(type, Shape{rows, columns})) {
    std::fill_n(array->write(), array->bytes(), std::byte{0});
  }

  int rows() const { return static_cast<int>(array->shape()[0]); }
  int columns() const { return static_cast<int>(array->shape()[1]); }
  int stride() const { return std::max(columns(), 1); }
  void* data() const { return array->write(); }
  std::complex<double> at(int64_t i, int64_t j) const { return entry(*array, i * columns() + j); }
  void set(int64_t i, int64_t j, std::complex<double> value) const {
    array->set(i * columns() + j, Number::of_complex(value, array->type()));
  }

  // The largest sum of magnitudes in a column.
  double norm() const {
    std::vector<double> sums(columns() + 1);
    for (int64_t k = 0; k < array->count(); ++k) sums[k % columns()] += std::abs(entry(*array, k));
    return *std::ranges::max_element(sums);
  }
};

// Singular values below this share of the greatest count as 0, as in NumPy.
double rank_tolerance(const Matrix& a) {
  return std::numeric_limits<double>::epsilon() * std::max(a.rows(), a.columns());
}

// One call of a built-in function whose arguments are all matrices.
class Problem {
 public:
  explicit Problem(const Call& call) : call_(call), result_type_(call.array(0)->type()) {
    for (int i = 1; i < call.count(); ++i) result_type_ = common_type(result_type_, call.array(i)->type());
    result_type_ = inexact_type(result_type_, call.scalar());
  }

  Matrix zeros(int64_t rows, int64_t columns) const {
    Matrix matrix(is_complex(result_type_) ? Type::C64 : Type::F64, rows, columns);
    matrix_bytes_ += matrix.array->bytes();
    return matrix;
  }

  Matrix argument(int i) const {
    const ArrayPtr given = call_.array(i);
    const Shape shape = visible_shape(*given);
    if (shape.count_from(2) != 1) call_.reject(i, "a matrix");
    Matrix matrix = zeros(0, 0);
    matrix.array = converted(*given, matrix.array->type());
    matrix.array->reshape({shape[0], shape[1]});
    matrix_bytes_ += matrix.array->bytes();
    for (int64_t k = 0; k < shape.count(); ++k) {
      const std::complex<double> value = entry(*matrix.array, k);
      if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
        fail("argument {} of `{}` holds NaN or an infinity", i + 1, call_.name);
      }
    }
    return matrix;
  }

  Matrix square_argument() const {
    Matrix matrix = argument(0);
    if (matrix.rows() != matrix.columns()) call_.reject(0, "a square matrix");
    return matrix;
  }

  // Calls the real or complex form of a routine, whose parameters must have exactly these types.
  template <class... Arguments>
  int lapack(std::string_view routine, Arguments... arguments) const {
    constexpr int row_major = 101;
    const std::string name = fmt::format("LAPACKE_{}{}", is_complex(result_type_) ? 'z' : 'd', routine);
    // LAPACKE transposes a copy of each matrix, and the routines that divide and conquer need more besides.
    const BlasCall call(matrix_bytes_ * (routine.ends_with('d') ? 4 : 1));
    const int status = lapacke().get<int(int, Arguments...)>(name.c_str())(row_major, arguments...);
    if (status < 0 || (status > 0 && routine != "getrf")) {
      fail("`{}` failed: {} gave the status {}", call_.name, name, status);
    }
    return status;
  }

  Type result_type() const { return result_type_; }
  ArrayPtr result(const Matrix& matrix) const { return converted(*matrix.array, result_type_); }
  ArrayPtr real_result(Array& array) const { return converted(array, real_type(result_type_)); }

  double epsilon() const {
    return real_type(result_type_) == Type::F32 ? std::numeric_limits<float>::epsilon()
                                                : std::numeric_limits<double>::epsilon();
  }

  // Overwrites `a` with its LU factors and `b` with the solution.
  void solve_square(const Matrix& a, const Matrix& b) const {
    const int n = a.rows();
    if (n == 0) return;
    const double norm = a.norm();
    std::vector<int> pivots(n);
    if (lapack("getrf", n, n, a.data(), n, pivots.data()) > 0)
      fail("the matrix given to `{}` is singular", call_.name);
    double inverse_condition = 0;
    lapack("gecon", '1', n, a.data(), n, norm, &inverse_condition);
    if (inverse_condition < epsilon()) {
      call_.context.warn(fmt::format("the matrix given to `{}` is nearly singular (condition {:.1e}), so the "
                                     "result may be inaccurate",
                                     call_.name, 1 / inverse_condition),
                         "leave out rows and columns that depend on others, or scale them to one size");
    }
    lapack("getrs", 'N', n, b.columns(), a.data(), n, pivots.data(), b.data(), b.stride());
  }

  // The solution of least norm, and the rank of `a`, which is overwritten.
  std::pair<Matrix, int> least_squares(const Matrix& a, const Matrix& b) const {
    // LAPACK turns the right-hand side into the solution, so there must be room for either.
    const Matrix both = zeros(std::max(a.rows(), a.columns()), std::max(b.columns(), 1));
    std::copy_n(b.array->read(), b.array->bytes(), both.array->write());
    std::vector<double> singular_values(both.rows());
    int rank = 0;
    if (a.array->count() > 0) {
      lapack("gelsd", a.rows(), a.columns(), both.columns(), a.data(), a.stride(), both.data(), both.stride(),
             singular_values.data(), rank_tolerance(a), &rank);
    }
    Matrix x = zeros(a.columns(), b.columns());
    std::copy_n(both.array->read(), x.array->bytes(), x.array->write());
    return {x, rank};
  }

  // Numbers whose product is the determinant.
  std::vector<std::complex<double>> determinant_factors() const {
    const Matrix a = square_argument();
    const int n = a.rows();
    std::vector<int> pivots(n);
    lapack("getrf", n, n, a.data(), a.stride(), pivots.data());
    std::vector<std::complex<double>> factors(n);
    for (int i = 0; i < n; ++i) factors[i] = pivots[i] == i + 1 ? a.at(i, i) : -a.at(i, i);
    return factors;
  }

 private:
  const Call& call_;
  Type result_type_;
  mutable size_t matrix_bytes_ = 0;
};

Matrix identity(const Problem& problem, int n) {
  Matrix matrix = problem.zeros(n, n);
  for (int i = 0; i < n; ++i) matrix.set(i, i, 1);
  return matrix;
}

Matrix adjoint(const Problem& problem, const Matrix& a) {
  Matrix result = problem.zeros(a.columns(), a.rows());
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = 0; j < a.columns(); ++j) result.set(j, i, std::conj(a.at(i, j)));
  }
  return result;
}

Results det(const Call& call) {
  const Problem problem(call);
  std::complex<long double> product = 1;
  for (const std::complex<double> factor : problem.determinant_factors()) product *= factor;
  return {Number::of_complex(std::complex<double>(product), problem.result_type())};
}

Results logdet(const Call& call) {
  const Problem problem(call);
  double sum = 0;
  for (const std::complex<double> factor : problem.determinant_factors()) sum += std::log(std::abs(factor));
  return {Number::of_real(sum, real_type(problem.result_type()))};
}

Results inv(const Call& call) {
  const Problem problem(call);
  const Matrix a = problem.square_argument();
  const Matrix inverse = identity(problem, a.rows());
  problem.solve_square(a, inverse);
  if (call.arguments[0].number()) return {problem.result(inverse)->get(0)};
  return {problem.result(inverse)};
}

// The doubles of each row: two for a complex element.
std::span<double> parts_of_row(const Matrix& a, int64_t row) {
  const int64_t count = int64_t{a.columns()} * (is_complex(a.array->type()) ? 2 : 1);
  return writable_samples<double>(*a.array).subspan(row * count, count);
}

// Scales the columns to one size by powers of two, so that their units do not decide the rank, and returns
// the factors. A column that is mere rounding noise beside the others stays so.
std::vector<double> balance_columns(const Matrix& a) {
  const int parts = is_complex(a.array->type()) ? 2 : 1;
  std::vector<double> sizes(a.columns());
  for (int i = 0; i < a.rows(); ++i) {
    const std::span<double> row = parts_of_row(a, i);
    for (size_t k = 0; k < row.size(); ++k) sizes[k / parts] = std::max(sizes[k / parts], std::abs(row[k]));
  }
  std::vector<double> factors;
  for (const double size : sizes) {
    const double greatest = *std::ranges::max_element(sizes);
    const bool is_noise = size <= greatest * rank_tolerance(a);
    factors.push_back(is_noise ? 1 : std::ldexp(1, std::ilogb(greatest) - std::ilogb(size) - 1));
  }
  for (int i = 0; i < a.rows(); ++i) {
    const std::span<double> row = parts_of_row(a, i);
    for (size_t k = 0; k < row.size(); ++k) row[k] *= factors[k / parts];
  }
  return factors;
}

Matrix fit(const Call& call, const Problem& problem, const Matrix& a, const Matrix& b) {
  // Balancing changes which solution has the least norm, so it serves only where there is just one.
  if (a.rows() > a.columns()) {
    const Matrix balanced = problem.argument(0);
    const std::vector<double> factors = balance_columns(balanced);
    if (const auto [x, rank] = problem.least_squares(balanced, b); rank == a.columns()) {
      for (int i = 0; i < x.rows(); ++i)
        for (double& part : parts_of_row(x, i)) part *= factors[i];
      return x;
    }
  }
  const auto [x, rank] = problem.least_squares(a, b);
  if (const int full = std::min(a.rows(), a.columns()); rank < full) {
    call.context.warn(
        fmt::format("the matrix given to `lsolve` is rank-deficient (rank {} of {}), so the result is only "
                    "the solution of least norm",
                    rank, full),
        a.rows() > a.columns()
            ? "leave out columns that depend on others; for a polynomial, subtract the variable's mean first"
            : "leave out rows that depend on others");
  }
  return x;
}

Results lsolve(const Call& call) {
  const Problem problem(call);
  const Matrix a = problem.argument(0);
  Matrix x = problem.argument(1);
  const Shape given = x.array->shape();
  const bool is_vec = call.array(1)->rank() == 1;
  if (x.rows() == 1 && x.columns() == a.rows()) x.array->reshape({a.rows(), 1});
  if (x.rows() != a.rows()) {
    fail("`lsolve` needs as many rows on both sides, not the sizes {} and {}", a.array->shape().text(),
         given.text());
  }
  if (a.rows() == a.columns()) {
    problem.solve_square(a, x);
  } else {
    x = fit(call, problem, a, x);
  }
  if (is_vec && x.columns() == 1) x.array->reshape({x.rows()});
  return {problem.result(x)};
}

Results svd(const Call& call) {
  const Problem problem(call);
  const Matrix a = problem.argument(0);
  const bool wants_vectors = call.wanted > 1;
  const Matrix u = identity(problem, wants_vectors ? a.rows() : 1);
  const Matrix v_adjoint = wants_vectors ? identity(problem, a.columns()) : problem.zeros(1, a.columns());
  Array values(Type::F64, {std::min(a.rows(), a.columns())});
  if (values.count() > 0) {
    problem.lapack("gesdd", wants_vectors ? 'A' : 'N', a.rows(), a.columns(), a.data(), a.stride(),
                   writable_samples<double>(values).data(), u.data(), u.stride(), v_adjoint.data(),
                   v_adjoint.stride());
  }
  if (!wants_vectors) return {problem.real_result(values)};
  const Matrix s(Type::F64, a.rows(), a.columns());
  for (int64_t i = 0; i < values.count(); ++i) s.set(i, i, values.get(i).real);
  return {problem.result(u), problem.real_result(*s.array), problem.result(adjoint(problem, v_adjoint))};
}

// LAPACK reads one triangle only, and would answer for another matrix than the one given.
void check_hermitian(const Problem& problem, const Matrix& a) {
  const double tolerance = std::sqrt(problem.epsilon()) * a.norm();
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = i; j < a.rows(); ++j) {
      if (std::abs(a.at(i, j) - std::conj(a.at(j, i))) > tolerance) {
        fail(
            "`symeig` needs a symmetric or Hermitian matrix, but elements [{0},{1}] and [{1},{0}] do not "
            "match",
            i, j);
      }
    }
  }
}

Results symeig(const Call& call) {
  const Problem problem(call);
  const Matrix a = problem.square_argument();
  check_hermitian(problem, a);
  Array values(Type::F64, {a.rows()});
  problem.lapack(is_complex(problem.result_type()) ? "heevd" : "syevd", call.wanted > 1 ? 'V' : 'N', 'U',
                 a.rows(), a.data(), a.stride(), writable_samples<double>(values).data());
  if (call.wanted < 2) return {problem.real_result(values)};
  return {problem.result(a), problem.real_result(values)};
}

}  // namespace

Builtins linear_algebra_builtins() {
  static constexpr Builtin table[] = {
      {"det", 1, 1, det},       {"logdet", 1, 1, logdet}, {"inv", 1, 1, inv},
      {"lsolve", 2, 2, lsolve}, {"svd", 1, 1, svd},       {"symeig", 1, 1, symeig},
  };
  return table;
}

}  // namespace qc
