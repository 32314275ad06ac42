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

template <class Word>
void swap_words(std::span<char> bytes, Word (*swap)(Word)) {
  for (size_t at = 0; at + sizeof(Word) <= bytes.size(); at += sizeof(Word)) {
    Word word;
    std::memcpy(&word, &bytes[at], sizeof word);
    word = swap(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace

ArrayPtr convert_samples(const ArrayPtr& array, Type type) {
  if (array->type() == type) return array;
  auto result = std::make_shared<Array>(type, array->shape());
  convert_samples(array->type(), array->read(), type, result->write(), array->count());
  return result;
}

void convert_samples(Type from, const void* source, Type to, void* target, size_t count) {
  with_sample_type(from, [&]<class From>(From) {
    with_sample_type(to, [&]<class To>(To) {
      std::ranges::transform(std::span(static_cast<const From*>(source), count), static_cast<To*>(target),
                             [](From value) { return saturated<To>(value); });
    });
  });
}

bool samples_fit(Type from, const void* source, Type to, size_t count) {
  if (from == to) return true;
  constexpr size_t batch = 1024;
  size_t changed = 0;
  with_sample_type(from, [&]<class From>(From) {
    alignas(double) std::array<std::byte, batch * sizeof(double)> there;
    std::array<From, batch> back;
    for (size_t at = 0; at < count && changed == 0; at += batch) {
      const From* values = static_cast<const From*>(source) + at;
      const size_t size = std::min(batch, count - at);
      convert_samples(from, values, to, there.data(), size);
      convert_samples(to, there.data(), from, back.data(), size);
      for (size_t i = 0; i < size; ++i) changed += values[i] != back[i] && !std::isnan(back[i]);
    }
  });
  return changed == 0;
}

void swap_bytes(Array& array) {
  swap_bytes(writable_samples<char>(array), byte_size(real_type(array.type())));
}

void swap_bytes(std::span<char> bytes, int word_size) {
  if (word_size == 2) swap_words<uint16_t>(bytes, [](uint16_t word) { return __builtin_bswap16(word); });
  if (word_size == 4) swap_words<uint32_t>(bytes, [](uint32_t word) { return __builtin_bswap32(word); });
  if (word_size == 8) swap_words<uint64_t>(bytes, [](uint64_t word) { return __builtin_bswap64(word); });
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

void widen_halves(std::span<const uint16_t> halves, float* target) {
  std::ranges::transform(halves, target, [](uint16_t half) { return widen_float(half, 16); });
}

ArrayPtr view_of(const ArrayPtr& array, Type type, const Shape& shape) {
  const std::shared_ptr<std::byte> data(array, const_cast<std::byte*>(array->read()));
  return std::make_shared<Array>(type, shape, data);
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
