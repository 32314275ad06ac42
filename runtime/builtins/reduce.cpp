// Reductions of a whole array on the host, for arrays too small for the interpreter to fuse into a kernel.
// Along a dimension they are kernels in stdlib/reduce.q.
#include <cmath>
#include <functional>

#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"

namespace qc {
namespace {

Results in_library(const Call& call, const std::string& name, const std::vector<Value>& arguments) {
  return {call.context.call_library(name, arguments, call.location)};
}

Results along_dimension(const Call& call) {
  return in_library(call, fmt::format("_{}_along", call.name),
                    {call.array(0), Number::of_count(dimension_argument(call, 1))});
}

template <class T, class Combine, class Read>
T fold(Array& array, T total, Combine combine, Read read) {
  for (int64_t i = 0; i < array.count(); ++i) total = combine(total, read(array.get(i)));
  return total;
}

// Extended precision keeps long sums of doubles accurate too.
template <class Combine>
std::complex<double> inexact_total(Array& array, long double start, Combine combine) {
  using Wide = std::complex<long double>;
  if (!is_complex(array.type())) {
    return static_cast<double>(fold(array, start, combine, [](const Number& n) { return n.as_double(); }));
  }
  return std::complex<double>(
      fold(array, Wide(start), combine, [](const Number& n) { return Wide(n.real, n.imag); }));
}

template <class Combine, int start>
Results total(const Call& call) {
  if (call.count() > 1) return along_dimension(call);
  const ArrayPtr array = call.array(0);
  if (!is_integer(array->type()))
    return {Number::of_complex(inexact_total(*array, start, Combine()), array->type())};
  const uint64_t wrapped = fold(*array, uint64_t{start}, Combine(),
                                [](const Number& n) { return static_cast<uint64_t>(n.integer); });
  return {Number::of_integer(static_cast<int64_t>(wrapped), Type::I64)};
}

Results mean(const Call& call) {
  if (call.count() > 1) return along_dimension(call);
  const ArrayPtr array = call.array(0);
  std::complex<double> mean = inexact_total(*array, 0, std::plus()) / static_cast<double>(array->count());
  if (!is_complex(array->type())) mean.imag(0);
  return {Number::of_complex(mean, inexact_type(array->type(), call.scalar()))};
}

template <class Beats>
Results extreme(const Call& call) {
  const ArrayPtr array = call.array(0);
  if (is_complex(array->type())) call.reject(0, "real");
  if (array->count() == 0) fail("`{}` of an empty array has no value", call.name);
  const auto better = [](const Number& best, const Number& item) {
    if (is_float(best.type)) return Beats()(item.real, best.real) || std::isnan(best.real) ? item : best;
    if (best.type != Type::U64) return Beats()(item.integer, best.integer) ? item : best;
    return Beats()(static_cast<uint64_t>(item.integer), static_cast<uint64_t>(best.integer)) ? item : best;
  };
  return {fold(*array, array->get(0), better, std::identity())};
}

template <class Combine, bool start>
Results logical(const Call& call) {
  return {
      Number::of_integer(fold(*call.array(0), start, Combine(), std::mem_fn(&Number::is_true)), Type::Bool)};
}

// Kernels know `dotprod` and `norm` by name, so these are built-ins although stdlib/ does their work.
Results dotprod(const Call& call) {
  const ArrayPtr a = call.array(0);
  ArrayPtr b = call.array(1);
  if (a->shape() != b->shape()) {
    if (!is_vector(a->shape()) || !is_vector(b->shape()) || a->count() != b->count()) {
      fail("`dotprod` needs equal sizes, not {} and {}", visible_shape(*a).text(), visible_shape(*b).text());
    }
    b = duplicate(call, b);
    b->reshape(a->shape());
  }
  return in_library(call, "_dotprod", {a, b});
}

Results norm(const Call& call) {
  const ArrayPtr array = call.array(0);
  const bool is_matrix = array->rank() == 2 && array->shape()[0] > 1 && array->shape()[1] > 1;
  return in_library(call, is_matrix ? "_spectral_norm" : "_euclidean_norm", {array});
}

}  // namespace

Builtins reduce_builtins() {
  static constexpr Builtin table[] = {
      {"sum", 1, 2, total<std::plus<>, 0>},
      {"prod", 1, 2, total<std::multiplies<>, 1>},
      {"mean", 1, 2, mean},
      {"min", 1, 1, extreme<std::less<>>},
      {"max", 1, 1, extreme<std::greater<>>},
      {"mindim", 2, 2, along_dimension},
      {"maxdim", 2, 2, along_dimension},
      {"any", 1, 1, logical<std::logical_or<>, false>},
      {"all", 1, 1, logical<std::logical_and<>, true>},
      {"dotprod", 2, 2, dotprod},
      {"norm", 1, 1, norm},
  };
  return table;
}

}  // namespace qc
