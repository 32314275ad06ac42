// Arrays as pixels to look at. A picture is a uint8 image of 1 to 4 channels: grey or RGB, and perhaps alpha.
#pragma once

#include <optional>

#include "runtime/core/array.h"
#include "runtime/graphics/colour_map.h"

namespace qc {

struct Interval {
  double low = 0;
  double high = 0;

  // 0 at `low` and 1 at `high`, or 0.5 if they are equal. Halves cannot overflow.
  double position(double value) const {
    return low / 2 == high / 2 ? 0.5 : (value / 2 - low / 2) / (high / 2 - low / 2);
  }
};

// Of the finite values, if there are any.
std::optional<Interval> value_range(Array& array);

// 0..255, or 0..1 when no value is above 1.01.
Interval default_range(Array& image);

// Whether it looks meant for 0..1, even if it strays outside as a sharpened or noisy image does. A dark image
// in 0..255 differs: it has only whole numbers, or some bright ones, or few that are within 1.
bool is_nearly_in_unit_range(Array& image);

// `range` runs from black to white. NaN is black.
ArrayPtr to_picture(Array& image, Interval range);
// RGB, of an image of one channel.
ArrayPtr to_picture(Array& image, Interval range, const ColourMap& map);

// RGB, with what is transparent shown over a chequerboard. Each pixel is the mean of those that it covers.
ArrayPtr resample_to_rgb(Array& picture, int64_t rows, int64_t columns);

}  // namespace qc
