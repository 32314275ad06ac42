// Sorting and searching, on the host.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"

namespace qc {
namespace {

// Keys order as their numbers do, with NaN last, so that one sort serves every element type.
constexpr uint64_t sign_bit = uint64_t{1} << 63;
constexpr uint64_t nan_key = std::numeric_limits<uint64_t>::max();

uint64_t key_of(const Number& number) {
  if (is_integer(number.type)) return number.integer ^ (is_unsigned(number.type) ? 0 : sign_bit);
  if (std::isnan(number.real)) return nan_key;
  const auto bits = std::bit_cast<uint64_t>(number.real);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

Number number_of(uint64_t key, Type type) {
  if (is_integer(type))
    return Number::of_integer(static_cast<int64_t>(key ^ (is_unsigned(type) ? 0 : sign_bit)), type);
  return Number::of_real(std::bit_cast<double>((key & sign_bit) != 0 ? key ^ sign_bit : ~key), type);
}

std::vector<uint64_t> keys_of(Array& array, int64_t first, int64_t count, int64_t stride) {
  std::vector<uint64_t> keys(count);
  for (int64_t k = 0; k < count; ++k) keys[k] = key_of(array.get(first + k * stride));
  return keys;
}

ArrayPtr real_array(const Call& call) {
  ArrayPtr array = call.array(0);
  if (is_complex(array->type())) call.reject(0, "real");
  return array;
}

Results sort(const Call& call) {
  const ArrayPtr array = real_array(call);
  if (call.arguments[0].number()) return {call.arguments[0]};
  const Shape view =
      shape_around(*array, call.count() > 1 ? dimension_argument(call, 1) : default_dimension(*array));
  auto sorted = std::make_shared<Array>(array->type(), array->shape());
  sorted->widens = array->widens;
  for (int64_t line = 0; line < view[0] * view[2]; ++line) {
    const int64_t first = line / view[2] * view[1] * view[2] + line % view[2];
    std::vector<uint64_t> keys = keys_of(*array, first, view[1], view[2]);
    std::sort(keys.begin(), keys.end());
    for (int64_t k = 0; k < view[1]; ++k) sorted->set(first + k * view[2], number_of(keys[k], array->type()));
  }
  return {sorted};
}

Results median(const Call& call) {
  const ArrayPtr array = real_array(call);
  const Type type = inexact_type(array->type(), call.scalar());
  std::vector<uint64_t> keys = keys_of(*array, 0, array->count(), 1);
  if (keys.empty() || (is_float(array->type()) && std::ranges::count(keys, nan_key) > 0)) {
    return {Number::of_real(NAN, type)};
  }
  const auto middle = keys.begin() + std::ssize(keys) / 2;
  std::nth_element(keys.begin(), middle, keys.end());
  const uint64_t below = keys.size() % 2 == 0 ? *std::max_element(keys.begin(), middle) : *middle;
  // A long double holds the sum of any two.
  const auto exact = [&](uint64_t key) -> long double {
    const Number number = number_of(key, array->type());
    return number.type == Type::I64 ? static_cast<long double>(number.integer) : number.as_double();
  };
  return {Number::of_real(static_cast<double>((exact(below) + exact(*middle)) / 2), type)};
}

}  // namespace

Builtins order_builtins() {
  static constexpr Builtin table[] = {
      {"sort", 1, 2, sort},
      {"median", 1, 1, median},
      {"_default_dimension", 1, 1,
       [](const Call& call) -> Results { return {Number::of_count(default_dimension(*call.array(0)))}; }},
  };
  return table;
}

}  // namespace qc
