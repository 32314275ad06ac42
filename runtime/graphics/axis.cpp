#include "runtime/graphics/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace qc {
namespace {

constexpr double margin = 0.03;
constexpr double rounding = 1e-6;  // Of an axis's length. A tick at an end must survive that of a float32.
// Beyond these, the arithmetic on ticks would overflow or round them together.
constexpr double largest_value = 1e307;
constexpr double smallest_span = 1e-300;
constexpr double smallest_relative_span = 1e-13;

bool is_flat(double low, double high) {
  return high - low <= smallest_span + std::abs(high) * smallest_relative_span;
}

// With a margin. On a logarithmic axis, it is that of the exponents.
Interval data_range(const Plot& plot, std::vector<double> Series::*coordinate, bool is_logarithmic) {
  double low = largest_value;
  double high = -largest_value;
  for (const Series& series : plot.series) {
    for (const double given : series.*coordinate) {
      const double value = is_logarithmic ? std::log10(given) : given;
      if (!(std::abs(value) <= largest_value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {0, 1};
  const double flat_room = is_logarithmic ? 1 : std::max(1.0, std::abs(high) / 10);
  const double room = is_flat(low, high) ? flat_room : (high - low) * margin;
  return {low - room, high + room};
}

// The least of 1, 2 and 5 times a power of ten that reaches `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::string tick_label(double value, double step, double largest) {
  if (value == 0) return "0";
  const auto exponent = [](double x) { return static_cast<int>(std::floor(std::log10(x) + 1e-9)); };
  if (largest < 1e7 && largest >= 1e-3) return fmt::format("{:.{}f}", value, std::max(0, -exponent(step)));
  return fmt::format("{:.{}g}", value, exponent(largest) - exponent(step) + 1);
}

Axis linear_axis(Interval ends, int max_ticks, double least_step = 0) {
  Axis axis{ends};
  const auto [low, high] = std::minmax(ends.low, ends.high);
  if (is_flat(low, high)) {
    axis.ticks = {{low, fmt::format("{:.7g}", low)}};
    return axis;
  }
  const int steps = std::max(max_ticks, 3);
  const double step = round_step(std::max(high / steps - low / steps, least_step));
  const double slack = rounding * (high / step - low / step);
  for (auto k = static_cast<int64_t>(std::ceil(low / step - slack));
       static_cast<double>(k) <= high / step + slack; ++k) {
    const double value = static_cast<double>(k) * step;
    axis.ticks.push_back({value, tick_label(value, step, std::max(-low, high))});
  }
  return axis;
}

std::string power_of_ten(int exponent) {
  constexpr const char* raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char digit : std::to_string(exponent)) text += digit == '-' ? "⁻" : raised[digit - '0'];
  return text;
}

// The labels are at powers of ten. Where those are few they are also at 2 and 5, or else evenly spaced.
Axis logarithmic_axis(Interval exponents, int max_ticks) {
  Axis axis{exponents, true};
  const double decades = exponents.high - exponents.low;
  const bool labels_between = decades < 2 && 3 * decades <= max_ticks;
  const int stride = static_cast<int>(round_step(std::max(1.0, decades / std::max(max_ticks, 3))));
  for (int exponent = static_cast<int>(std::floor(exponents.low)); exponent <= std::ceil(exponents.high);
       ++exponent) {
    for (int digit = 1; digit <= (stride == 1 ? 9 : 1) && exponent % stride == 0; ++digit) {
      const double value = digit * std::pow(10.0, exponent);
      if (!(std::abs(axis.position(value) - 0.5) <= 0.5 + rounding)) continue;
      if (labels_between) {
        axis.ticks.push_back({value, 10 % digit == 0 ? fmt::format("{:g}", value) : ""});
      } else {
        axis.ticks.push_back({value, digit == 1 ? power_of_ten(exponent) : "", true});
      }
    }
  }
  if (decades < 1) {
    const auto value = [](double exponent) { return std::min(std::pow(10, exponent), largest_value); };
    axis.ticks = linear_axis({value(exponents.low), value(exponents.high)}, max_ticks * 2 / 3).ticks;
  }
  return axis;
}

Axis data_axis(const Plot& plot, std::vector<double> Series::*coordinate, const Scale& scale, int max_ticks) {
  const Interval spanned = data_range(plot, coordinate, scale.is_logarithmic);
  const auto end = [&](double limit, double otherwise) {
    const double value = scale.is_logarithmic ? std::log10(limit) : limit;
    return std::abs(value) <= largest_value ? value : otherwise;
  };
  Interval ends{end(scale.limits.low, spanned.low), end(scale.limits.high, spanned.high)};
  if (is_flat(ends.low, ends.high)) ends = spanned;
  return scale.is_logarithmic ? logarithmic_axis(ends, max_ticks) : linear_axis(ends, max_ticks);
}

// From the outer edge of the pixel at `centres.low` to that of the pixel at `centres.high`.
Axis pixel_axis(Interval centres, int64_t pixels, int max_ticks, double lone_pitch) {
  const double pitch =
      centres.low == centres.high
          ? lone_pitch
          : (centres.high - centres.low) / static_cast<double>(std::max<int64_t>(pixels - 1, 1));
  return linear_axis({centres.low - pitch / 2, centres.high + pitch / 2}, max_ticks,
                     std::abs(pitch) == 1 ? 1 : 0);
}

}  // namespace

Axis horizontal_axis(const Plot& plot, int max_ticks) {
  if (!plot.image) return data_axis(plot, &Series::x, plot.x_scale, max_ticks);
  return pixel_axis(plot.image->x, plot.image->values->shape()[1], max_ticks, 1);
}

Axis vertical_axis(const Plot& plot, int max_ticks) {
  if (!plot.image) return data_axis(plot, &Series::y, plot.y_scale, max_ticks);
  return pixel_axis({plot.image->y.high, plot.image->y.low}, plot.image->values->shape()[0], max_ticks, -1);
}

Axis colour_axis(const Plot& plot, int max_ticks) { return linear_axis(plot.image->range, max_ticks); }

}  // namespace qc
