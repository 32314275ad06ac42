#include "runtime/io/samples.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "compiler/support/error.h"

namespace qc {
namespace {

template <class To, class From>
To saturated(From value) {
  constexpr To low = std::numeric_limits<To>::lowest();
  constexpr To high = std::numeric_limits<To>::max();
  if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_integral_v<From>) {
    return std::cmp_less(value, low) ? low : std::cmp_greater(value, high) ? high : static_cast<To>(value);
  } else {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(low)) return low;
    if (value >= static_cast<From>(high)) return high;
    const auto whole = static_cast<To>(value);  // std::round is a call, and several times slower.
    const From fraction = value - static_cast<From>(whole);
    return whole + (fraction >= 0.5) - (fraction <= -0.5);
  }
}

float half_to_float(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float special = fraction == 0 ? INFINITY : NAN;
  const float finite = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return std::copysign(exponent == 31 ? special : finite, bits >> 15 ? -1.F : 1.F);
}

}  // namespace

ArrayPtr convert_samples(const ArrayPtr& array, Type type) {
  if (array->type() == type) return array;
  auto result = std::make_shared<Array>(type, array->shape());
  with_sample_type(array->type(), [&]<class From>(From) {
    with_sample_type(type, [&]<class To>(To) {
      std::ranges::transform(samples<From>(*array), writable_samples<To>(*result).begin(),
                             [](From value) { return saturated<To>(value); });
    });
  });
  return result;
}

void swap_bytes(Array& array) {
  const int size = byte_size(real_type(array.type()));
  std::byte* bytes = array.write();
  for (size_t at = 0; at < array.bytes(); at += size) std::reverse(bytes + at, bytes + at + size);
}

ArrayPtr reverse_axes(Array& array) {
  const Shape& from = array.shape();
  Shape shape = from;
  std::reverse(shape.extents.begin(), shape.extents.begin() + shape.rank);
  auto result = std::make_shared<Array>(array.type(), shape);
  if (array.count() == 0) return result;
  const int size = byte_size(array.type());
  const std::byte* source = array.read();
  std::byte* target = result->write();
  const int last = shape.rank - 1;
  const int64_t step = from.count_from(1) * size;
  std::array<int64_t, max_rank> position{};
  do {
    int64_t offset = 0;
    for (int d = 0; d < last; ++d) offset += position[d] * from.count_from(shape.rank - d) * size;
    for (int64_t i = 0; i < from[0]; ++i, target += size)
      std::memcpy(target, source + offset + i * step, size);
  } while (shape.advance(position, last));
  return result;
}

ArrayPtr widen_halves(Array& bits) {
  auto result = std::make_shared<Array>(Type::F32, bits.shape());
  std::ranges::transform(samples<uint16_t>(bits), writable_samples<float>(*result).begin(), half_to_float);
  return result;
}

std::string_view ByteReader::take(uint64_t count) {
  if (count > rest_.size()) fail("the file is truncated: {} more bytes are needed", count - rest_.size());
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint32_t ByteReader::number(int bytes) {
  const std::string_view digits = take(bytes);
  uint32_t value = 0;
  for (int i = 0; i < bytes; ++i) {
    value = value << 8 | static_cast<uint8_t>(digits[order_ == std::endian::big ? i : bytes - 1 - i]);
  }
  return value;
}

}  // namespace qc
