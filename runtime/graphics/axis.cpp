#include "runtime/graphics/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/graphics/picture.h"

namespace qc {
namespace {

constexpr double margin = 0.03;
// Beyond these, the arithmetic on ticks would overflow or round them together.
constexpr double largest_value = 1e307;
constexpr double smallest_span = 1e-300;
constexpr double smallest_relative_span = 1e-13;

Interval data_range(const Plot& plot, std::vector<double> Series::*coordinate) {
  double low = largest_value;
  double high = -largest_value;
  for (const Series& series : plot.series) {
    for (const double value : series.*coordinate) {
      if (!(std::abs(value) <= largest_value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {0, 1};
  const bool flat = high - low <= smallest_span + std::abs(high) * smallest_relative_span;
  const double room = flat ? std::max(1.0, std::abs(high) / 10) : (high - low) * margin;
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

Axis make_axis(Interval ends, int max_ticks, double least_step = 0) {
  Axis axis{ends.low, ends.high};
  const auto [low, high] = std::minmax(ends.low, ends.high);
  const double step = round_step(std::max((high - low) / std::max(max_ticks, 2), least_step));
  for (auto k = static_cast<int64_t>(std::ceil(low / step)); static_cast<double>(k) * step <= high; ++k) {
    const double value = static_cast<double>(k) * step;
    axis.ticks.push_back({value, tick_label(value, step, std::max(-low, high))});
  }
  return axis;
}

double far_edge(const Plot& plot, int dimension) {
  return static_cast<double>(plot.picture->shape()[dimension]) - 0.5;
}

}  // namespace

Axis horizontal_axis(const Plot& plot, int max_ticks) {
  return plot.picture ? make_axis({-0.5, far_edge(plot, 1)}, max_ticks, 1)
                      : make_axis(data_range(plot, &Series::x), max_ticks);
}

Axis vertical_axis(const Plot& plot, int max_ticks) {
  return plot.picture ? make_axis({far_edge(plot, 0), -0.5}, max_ticks, 1)
                      : make_axis(data_range(plot, &Series::y), max_ticks);
}

}  // namespace qc
