#include "runtime/io/codec.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "compiler/support/error.h"

namespace qc {
namespace {

constexpr int64_t max_side = int64_t{1} << 24;
constexpr int64_t max_pixels = int64_t{1} << 30;
constexpr int64_t max_samples = int64_t{1} << 32;

template <class T>
void remove_ink(std::span<const T> cmyk, T* rgb, int64_t channels, bool inverted) {
  constexpr uint32_t white = std::numeric_limits<T>::max();
  const auto light = [&](T ink) { return inverted ? ink : white - ink; };
  for (const T* pixel = cmyk.data(); pixel != cmyk.data() + cmyk.size(); pixel += channels) {
    for (int c = 0; c < 3; ++c) *rgb++ = rescale(light(pixel[c]), white, light(pixel[3]));
    rgb = std::copy(pixel + 4, pixel + channels, rgb);
  }
}

}  // namespace

bool is_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  head = head.substr(0, 4);
  return head == "II*\0"sv || head == "MM\0*"sv || head == "II+\0"sv || head == "MM\0+"sv;
}

// The chunk that counts the frames comes before the pixels.
bool is_animated_png(std::string_view file) {
  if (!file.starts_with("\x89PNG")) return false;
  ByteReader chunks(file, std::endian::big);
  chunks.take(8);
  for (;;) {
    const uint64_t size = chunks.number(4);
    const std::string_view name = chunks.take(4);
    if (name == "IDAT" || name == "acTL") return name == "acTL" && chunks.number(4) > 1;
    chunks.take(size + 4);
  }
}

ArrayPtr make_image(Type type, int64_t rows, int64_t columns, int64_t channels) {
  if (rows <= 0 || columns <= 0 || channels <= 0) {
    fail("the size [{},{},{}] has no pixels", rows, columns, channels);
  }
  if (std::max(rows, columns) > max_side || rows * columns > max_pixels ||
      channels > max_samples / (rows * columns)) {
    fail("the size [{},{},{}] is too large: the limit is {} pixels a side, {} pixels and {} samples", rows,
         columns, channels, max_side, max_pixels, max_samples);
  }
  return std::make_shared<Array>(type, channels == 1 ? Shape{rows, columns} : Shape{rows, columns, channels});
}

ArrayPtr orient(const ArrayPtr& image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const Shape& stored = image->shape();
  const bool transposed = orientation >= 5;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  ArrayPtr upright = make_image(image->type(), stored[transposed], stored[!transposed], stored[2]);
  const int64_t pixel = stored[2] * byte_size(image->type());
  const std::byte* source = image->read();
  std::byte* target = upright->write();
  for (int64_t y = 0; y < stored[transposed]; ++y) {
    for (int64_t x = 0; x < stored[!transposed]; ++x, target += pixel) {
      int64_t row = transposed ? x : y;
      int64_t column = transposed ? y : x;
      if (from_bottom) row = stored[0] - 1 - row;
      if (from_right) column = stored[1] - 1 - column;
      std::memcpy(target, source + (row * stored[1] + column) * pixel, pixel);
    }
  }
  return upright;
}

ArrayPtr cmyk_to_rgb(Array& image, bool inverted) {
  const Shape& shape = image.shape();
  ArrayPtr rgb = make_image(image.type(), shape[0], shape[1], shape[2] - 1);
  if (image.type() == Type::U8) {
    remove_ink(samples<uint8_t>(image), writable_samples<uint8_t>(*rgb).data(), shape[2], inverted);
  } else if (image.type() == Type::U16) {
    remove_ink(samples<uint16_t>(image), writable_samples<uint16_t>(*rgb).data(), shape[2], inverted);
  } else {
    fail("CMYK samples of type {} are not supported", type_name(image.type()));
  }
  return rgb;
}

}  // namespace qc
