#include "runtime/graphics/picture.h"

#include <algorithm>
#include <cmath>

#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr double unit_range_limit = 1.01;

// The part of 0..extent that item `index` of `count` covers: never empty.
std::pair<int64_t, int64_t> covered(int64_t index, int64_t count, int64_t extent) {
  const int64_t first = index * extent / count;
  return {first, std::max(first + 1, (index + 1) * extent / count)};
}

}  // namespace

std::optional<Interval> value_range(Array& array) {
  Interval range{INFINITY, -INFINITY};
  with_sample_type(array.type(), [&]<class T>(T) {
    for (const T sample : samples<T>(array)) {
      const auto value = static_cast<double>(sample);
      if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
    }
  });
  return range.low <= range.high ? std::optional(range) : std::nullopt;
}

Interval default_range(Array& image) {
  bool is_bright = false;
  with_sample_type(image.type(), [&]<class T>(T) {
    // Counting has no early exit, so it becomes vector code.
    is_bright = std::ranges::count_if(samples<T>(image),
                                      [](T value) { return value > static_cast<T>(unit_range_limit); }) > 0;
  });
  return {0, is_bright ? 255.0 : 1.0};
}

bool is_nearly_in_unit_range(Array& image) {
  constexpr double far_outside = 4;
  constexpr double just_outside = 2;
  double largest = 0;
  int64_t outside = 0;
  bool has_fraction = false;
  with_sample_type(image.type(), [&]<class T>(T) {
    for (const T sample : samples<T>(image)) {
      const double size = std::abs(static_cast<double>(sample));
      if (!std::isfinite(size)) continue;
      largest = std::max(largest, size);
      if (largest > far_outside) return;
      outside += size > unit_range_limit;
      has_fraction = has_fraction || size != std::floor(size);
    }
  });
  if (largest <= unit_range_limit) return largest > 0;
  return has_fraction && largest <= (outside <= image.count() / 4 ? far_outside : just_outside);
}

ArrayPtr to_picture(Array& image, Interval range) {
  auto picture =
      std::make_shared<Array>(Type::U8, image.rank() == 1 ? Shape{1, image.count()} : image.shape());
  const double gain = range.low == range.high ? 0 : 255 / (range.high - range.low);
  const double offset = range.low == range.high ? 128 : 0.5;  // A flat image is mid-grey.
  with_sample_type(image.type(), [&]<class T>(T) {
    std::ranges::transform(samples<T>(image), writable_samples<uint8_t>(*picture).begin(), [=](T value) {
      const double level = (static_cast<double>(value) - range.low) * gain + offset;
      return static_cast<uint8_t>(level > 0 ? std::min(level, 255.0) : 0);
    });
  });
  return picture;
}

ArrayPtr to_picture(Array& image, Interval range, const ColourMap& map) {
  const Shape& shape = image.shape();
  auto picture = std::make_shared<Array>(
      Type::U8, image.rank() == 1 ? Shape{1, image.count(), 3} : Shape{shape[0], shape[1], 3});
  with_sample_type(image.type(), [&]<class T>(T) {
    std::ranges::transform(samples<T>(image), writable_samples<Colour>(*picture).begin(), [&](T sample) {
      const auto value = static_cast<double>(sample);
      return std::isnan(value) ? Colour{} : colour_at(map, range.position(value));
    });
  });
  return picture;
}

ArrayPtr resample_to_rgb(Array& picture, int64_t rows, int64_t columns) {
  const Shape& shape = picture.shape();
  const int64_t channels = shape[2];
  const uint8_t* source = samples<uint8_t>(picture).data();
  auto result = std::make_shared<Array>(Type::U8, Shape{rows, columns, 3});
  uint8_t* target = writable_samples<uint8_t>(*result).data();
  for (int64_t at = 0; at < rows * columns; ++at) {
    const auto [top, bottom] = covered(at / columns, rows, shape[0]);
    const auto [left, right] = covered(at % columns, columns, shape[1]);
    const int backdrop = (at / columns / 4 + at % columns / 4) % 2 ? 153 : 204;
    int64_t sums[3] = {};
    for (int64_t y = top; y < bottom; ++y) {
      for (int64_t x = left; x < right; ++x) {
        const uint8_t* pixel = source + (y * shape[1] + x) * channels;
        const int alpha = channels % 2 ? 255 : pixel[channels - 1];
        for (int c = 0; c < 3; ++c) sums[c] += pixel[channels < 3 ? 0 : c] * alpha + backdrop * (255 - alpha);
      }
    }
    for (const int64_t sum : sums) *target++ = rescale(sum, 255 * (bottom - top) * (right - left), 1);
  }
  return result;
}

}  // namespace qc
