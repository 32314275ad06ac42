// Arrays as pixels to look at. A picture is a uint8 image of 1 to 4 channels: grey or RGB, and perhaps alpha.
#pragma once

#include <optional>

#include "runtime/core/array.h"

namespace qc {

struct Interval {
  double low = 0;
  double high = 0;
};

// Of the finite values, if there are any.
std::optional<Interval> value_range(Array& array);

// 0..255, or 0..1 when no value is above 1.01.
Interval default_range(Array& image);

// `range` runs from black to white. NaN is black.
ArrayPtr to_picture(Array& image, Interval range);

// RGB, with what is transparent shown over a chequerboard. Each pixel is the mean of those that it covers.
ArrayPtr resample_to_rgb(Array& picture, int64_t rows, int64_t columns);

}  // namespace qc
