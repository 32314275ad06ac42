// PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6).
#include <algorithm>
#include <charconv>
#include <limits>

#include "compiler/support/error.h"
#include "runtime/io/codec.h"

namespace qc {
namespace {

constexpr std::string_view spaces = " \t\n\v\f\r";

class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  int64_t number(std::string_view what, size_t max_digits = std::string_view::npos) {
    skip_spaces_and_comments();
    if (rest_.empty()) fail("the file is truncated: it ends before {}", what);
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + std::min(rest_.size(), max_digits), value);
    if (error == std::errc::invalid_argument) fail("{} is not a whole number", what);
    constexpr int64_t limit = std::numeric_limits<int64_t>::max();
    if (error != std::errc{} || value > limit) fail("{} is too large: the limit is {}", what, limit);
    rest_.remove_prefix(end - rest_.data());
    return static_cast<int64_t>(value);
  }

  // One space ends the header. A header written in text mode on Windows has two, which the length gives away.
  std::string_view binary_data(size_t bytes) {
    if (rest_.starts_with('#')) skip_to(rest_.find_first_of("\r\n"));
    ByteReader reader(rest_);
    reader.take(rest_.starts_with("\r\n") && rest_.size() >= bytes + 2 ? 2 : 1);
    return reader.take(bytes);
  }

 private:
  void skip_to(size_t position) { rest_.remove_prefix(std::min(position, rest_.size())); }

  void skip_spaces_and_comments() {
    for (skip_to(rest_.find_first_not_of(spaces)); rest_.starts_with('#');
         skip_to(rest_.find_first_not_of(spaces))) {
      skip_to(rest_.find_first_of("\r\n"));
    }
  }

  std::string_view rest_;
};

void read_bitmap(Words& words, bool binary, Array& image) {
  const Shape& shape = image.shape();
  const int64_t stride = (shape[1] + 7) / 8;
  const auto* bits =
      binary ? reinterpret_cast<const uint8_t*>(words.binary_data(shape[0] * stride).data()) : nullptr;
  uint8_t* target = writable_samples<uint8_t>(image).data();
  for (int64_t y = 0; y < shape[0]; ++y) {
    for (int64_t x = 0; x < shape[1]; ++x) {
      const int64_t ink = binary ? packed_sample(bits + y * stride, x, 1) : words.number("a pixel", 1);
      if (ink > 1) fail("a pixel is {}, not 0 or 1", ink);
      *target++ = ink ? 0 : 255;
    }
  }
}

template <class T>
void read_samples(Words& words, bool binary, int64_t maximum, Array& image) {
  constexpr int64_t white = std::numeric_limits<T>::max();
  const auto* data =
      binary ? reinterpret_cast<const uint8_t*>(words.binary_data(image.bytes()).data()) : nullptr;
  for (int64_t index = 0; T & sample : writable_samples<T>(image)) {
    const int64_t value = binary ? packed_sample(data, index++, 8 * sizeof(T)) : words.number("a sample");
    if (value > maximum) fail("a sample is {}, above the header's maximum of {}", value, maximum);
    sample = maximum == white ? value : rescale(value, maximum, white);
  }
}

ArrayPtr decode(std::string_view file) {
  enum Kind { Bitmap, Grey, Colour };
  const int variant = ByteReader(file).take(2)[1] - '1';
  if (variant < 0 || variant > 5) fail("this is not a PNM file");
  const int kind = variant % 3;
  const bool binary = variant >= 3;

  Words words(file.substr(2));
  const int64_t columns = words.number("the width");
  const int64_t rows = words.number("the height");
  const int64_t maximum = kind == Bitmap ? 1 : words.number("the maximum");
  if (maximum < 1 || maximum > 65535) fail("the maximum is {}: the limit is 1 to 65535", maximum);
  const ArrayPtr image =
      make_image(maximum > 255 ? Type::U16 : Type::U8, rows, columns, kind == Colour ? 3 : 1);
  if (image->count() / 8 > std::ssize(file)) {
    fail("the file is truncated: {} bytes cannot hold {} pixels", file.size(), rows * columns);
  }
  if (kind == Bitmap) {
    read_bitmap(words, binary, *image);
  } else if (maximum > 255) {
    read_samples<uint16_t>(words, binary, maximum, *image);
  } else {
    read_samples<uint8_t>(words, binary, maximum, *image);
  }
  return image;
}

std::string encode_bitmap(Array& image) {
  const Shape& shape = image.shape();
  const int64_t stride = (shape[1] + 7) / 8;
  const std::span<const uint8_t> pixels = samples<uint8_t>(image);
  std::string bits(shape[0] * stride, '\0');
  for (int64_t i = 0; i < image.count(); ++i) {
    const int64_t x = i % shape[1];
    if (pixels[i] == 0) bits[i / shape[1] * stride + x / 8] |= static_cast<char>(128 >> x % 8);
  }
  return fmt::format("P4\n{} {}\n", shape[1], shape[0]) + bits;
}

std::string encode(Array& image) {
  if (image.type() == Type::Bool) return encode_bitmap(image);
  const Shape& shape = image.shape();
  const bool wide = image.type() == Type::U16;
  std::string file =
      fmt::format("P{}\n{} {}\n{}\n", shape[2] == 1 ? 5 : 6, shape[1], shape[0], wide ? 65535 : 255);
  const size_t start = file.size();
  file.append(raw_bytes(image));
  for (size_t at = start; wide && at < file.size(); at += 2) std::swap(file[at], file[at + 1]);
  return file;
}

}  // namespace

const Codec pnm_codec{decode, encode};

}  // namespace qc
