#include "runtime/graphics/colour_map.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/error.h"
#include "compiler/support/spelling.h"
#include "runtime/graphics/colour_tables.h"

namespace qc {
namespace {

template <const std::string_view& table>
Colour tabled(double t) {
  const auto part = [&](int c) {
    return static_cast<uint8_t>(
        std::stoi(std::string(table.substr(6 * std::lround(255 * t) + 2 * c, 2)), nullptr, 16));
  };
  return {part(0), part(1), part(2)};
}

Colour gray(double t) { return colour_of(t, t, t); }

Colour hot(double t) { return colour_of(t * 8 / 3, t * 8 / 3 - 1, 4 * t - 3); }

Colour hsv(double t) { return colour_of_hue(t); }

Colour jet(double t) {
  const auto peak_at = [&](double quarter) { return 1.5 - std::abs(4 * t - quarter); };
  return colour_of(peak_at(3), peak_at(2), peak_at(1));
}

// Chebyshev series, fitted to within one level in 255 of Anton Mikhailov's map.
Colour turbo(double t) {
  constexpr double series[3][20] = {{128.82, 78.92, -30.73, -59.29, -11.96, 24.67, -4.17, -9.05, 6.09,  0.7,
                                     -3.8,   2.28,  1.19,   -2.01,  0.07,   0.97,  -0.2,  -0.29, -0.03, 0.31},
                                    {111.44, -24.72, -117.68, 17.28, 20.64, 0.98,  -3,  -0.84, -0.79, 0.03,
                                     0.57,   0.27,   0.36,    -0.14, -0.65, -0.06, 0.4, 0.11,  -0.02, -0.08},
                                    {90.32, -91.6, -30.8, 57.56, -37.25, 10.56, 11.79, -5.89, -4.64, 0.31,
                                     2.71,  1.71,  -2.15, -1.13, 1.5,    0.01,  -0.74, 0.39,  0.08,  -0.27}};
  double parts[3] = {};
  for (int c = 0; c < 3; ++c) {
    for (int k = 0; k < 20; ++k) parts[c] += series[c][k] / 255 * std::cos(k * std::acos(2 * t - 1));
  }
  return colour_of(parts[0], parts[1], parts[2]);
}

// CIE L*a*b* under D65.
Colour colour_of_lab(double lightness, double a, double b) {
  const double root = (lightness + 16) / 116;
  const double x = 0.9505 * std::pow(root + a / 500, 3);
  const double y = std::pow(root, 3);
  const double z = 1.089 * std::pow(root - b / 200, 3);
  const auto srgb = [](double light) {
    return light > 0.0031308 ? 1.055 * std::pow(light, 1 / 2.4) - 0.055 : 12.92 * light;
  };
  return colour_of(srgb(3.2406 * x - 1.5372 * y - 0.4986 * z), srgb(-0.9689 * x + 1.8758 * y + 0.0415 * z),
                   srgb(0.0557 * x - 0.2040 * y + 1.0570 * z));
}

// Kenneth Moreland's diverging map. Each half is a straight line from a light grey to blue or red, in the
// polar coordinates of L*a*b*. On the way the hue turns a little, so that the colour changes at an even pace.
Colour coolwarm(double t) {
  constexpr double grey_magnitude = 88;
  constexpr double end_magnitude = 80;
  constexpr double end_saturation = 1.08;
  const double turn =
      end_saturation * std::sqrt(std::pow(grey_magnitude / end_magnitude, 2) - 1) / std::sin(end_saturation);
  const double outward = std::abs(2 * t - 1);
  const double magnitude = std::lerp(grey_magnitude, end_magnitude, outward);
  const double saturation = end_saturation * outward;
  const double hue = t < 0.5 ? -1.1 - turn * (1 - outward) : 0.5 + turn * (1 - outward);
  const double chroma = magnitude * std::sin(saturation);
  return colour_of_lab(magnitude * std::cos(saturation), chroma * std::cos(hue), chroma * std::sin(hue));
}

constexpr std::pair<std::string_view, Colour (*)(double)> maps[] = {{"viridis", tabled<viridis_table>},
                                                                    {"magma", tabled<magma_table>},
                                                                    {"inferno", tabled<inferno_table>},
                                                                    {"plasma", tabled<plasma_table>},
                                                                    {"gray", gray},
                                                                    {"hot", hot},
                                                                    {"coolwarm", coolwarm},
                                                                    {"turbo", turbo},
                                                                    {"jet", jet},
                                                                    {"hsv", hsv}};

}  // namespace

Colour colour_of(double red, double green, double blue) {
  const auto level = [](double part) {
    return static_cast<uint8_t>(std::lround(255 * std::clamp(part, 0.0, 1.0)));
  };
  return {level(red), level(green), level(blue)};
}

Colour colour_of_hue(double hue, double saturation, double value) {
  const auto part = [&](double own_hue) {
    const double distance = std::abs(std::remainder(hue - own_hue, 1));
    return value * (1 - saturation * std::clamp(6 * distance - 1, 0.0, 1.0));
  };
  return colour_of(part(0), part(1.0 / 3), part(2.0 / 3));
}

ColourMap named_colour_map(const std::string& name, int64_t count) {
  const std::string lower = lower_case(name);
  std::vector<std::string_view> names;
  for (const auto& [known, colour] : maps) {
    names.push_back(known);
    if (known != (lower == "grey" ? "gray" : lower)) continue;
    ColourMap map(count);
    for (int64_t i = 0; i < count; ++i)
      map[i] = colour(static_cast<double>(i) / static_cast<double>(std::max<int64_t>(count - 1, 1)));
    return map;
  }
  throw Error({}, fmt::format("there is no colour map \"{}\"", name),
              fmt::format("take one of {}", fmt::join(names, ", ")));
}

Colour colour_at(const ColourMap& map, double position) {
  const auto count = static_cast<double>(map.size());
  return map[static_cast<size_t>(std::clamp(position * count, 0.0, count - 1))];
}

}  // namespace qc
