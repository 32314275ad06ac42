// Elements as files store them: of another type, in another byte order, or column by column.
#pragma once

#include <bit>
#include <cmath>
#include <string_view>

#include "runtime/core/array.h"

namespace qc {

static_assert(std::endian::native == std::endian::little, "the file formats assume a little-endian host");

template <class T>
std::span<const T> samples(Array& array) {
  return {reinterpret_cast<const T*>(array.read()), array.bytes() / sizeof(T)};
}
template <class T>
std::span<T> writable_samples(Array& array) {
  return {reinterpret_cast<T*>(array.write()), array.bytes() / sizeof(T)};
}
inline std::string_view raw_bytes(Array& array) { return {samples<char>(array).data(), array.bytes()}; }

// Calls `action` with a zero of the C++ type of `type`, or of its real part.
template <class Action>
void with_sample_type(Type type, Action action) {
  switch (real_type(type)) {
    case Type::I8: return action(int8_t{});
    case Type::I16: return action(int16_t{});
    case Type::U16: return action(uint16_t{});
    case Type::I32: return action(int32_t{});
    case Type::U32: return action(uint32_t{});
    case Type::I64: return action(int64_t{});
    case Type::U64: return action(uint64_t{});
    case Type::F32: return action(float{});
    case Type::F64: return action(double{});
    default: return action(uint8_t{});
  }
}

// Between real types. Integers are rounded and saturated, and NaN gives 0. The result may be `array` itself.
ArrayPtr convert_samples(const ArrayPtr& array, Type type);
void convert_samples(Type from, const void* source, Type to, void* target, size_t count);
// Whether the real type `to` holds each of these values exactly.
bool samples_fit(Type from, const void* source, Type to, size_t count);

// Swaps between little- and big-endian.
void swap_bytes(Array& array);
void swap_bytes(std::span<char> bytes, int word_size);

// Swaps between row- and column-major: element [i,j,k] of the result is [k,j,i] of `array`.
ArrayPtr reverse_axes(Array& array);

// A float of 16 bits has an exponent of 5, and one of 24 an exponent of 7.
inline float widen_float(uint32_t word, int bits) {
  const int fraction_bits = bits == 16 ? 10 : 16;
  const uint32_t sign = 1U << (bits - 1);
  const uint32_t infinity = sign - (1U << fraction_bits);
  const uint32_t magnitude = word & (sign - 1);
  const float value = magnitude >= infinity ? (magnitude == infinity ? INFINITY : NAN)
                                            : std::bit_cast<float>(magnitude << (23 - fraction_bits)) *
                                                  (bits == 16 ? 0x1p112F : 0x1p64F);
  return word & sign ? -value : value;
}

void widen_halves(std::span<const uint16_t> halves, float* target);

// The same bytes as another type or shape, for reading only.
ArrayPtr view_of(const ArrayPtr& array, Type type, const Shape& shape);

// Unsigned numbers in a file's header. Reading past the end throws an Error.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::endian order = std::endian::little)
      : rest_(bytes), order_(order) {}

  std::string_view take(uint64_t count);
  uint32_t number(int bytes);
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::endian order_;
};

// Item `index` of a row of numbers of `bits` bits each, high bit first.
inline uint32_t packed_sample(const uint8_t* row, int64_t index, int bits) {
  const int64_t end = (index + 1) * bits;
  uint32_t window = 0;
  for (int64_t byte = index * bits / 8; byte * 8 < end; ++byte) window = window << 8 | row[byte];
  return window >> (-end & 7) & ((1U << bits) - 1);
}

// `value` of 0..from on a scale of 0..to, rounded.
constexpr uint32_t rescale(uint64_t value, uint64_t from, uint64_t to) {
  return (value * to + from / 2) / from;
}

}  // namespace qc
