// What a plot shows. plugin/plot.cpp draws it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/array.h"

namespace qc {

struct Colour {
  uint8_t red, green, blue;
};

enum class Line : uint8_t { None, Solid, Dashed, Dotted, DashDot };

struct Style {
  Line line = Line::Solid;
  char marker = 0;
  std::optional<Colour> colour;
};

// As in MATLAB: "r--o". Throws an Error for an unknown letter.
Style parse_style(std::string_view text);

struct Series {
  std::vector<double> x, y;
  Style style;
};

struct Plot {
  ArrayPtr picture;  // What imshow showed; it lies under the series, with row 0 at the top.
  std::vector<Series> series;
  std::vector<std::string> legend;  // For the first series.
  std::string title, x_label, y_label;

  Colour colour(size_t index) const;
};

// RGB. A bare plot is only the area inside the axes, drawn for very few pixels.
ArrayPtr render_pixels(const Plot& plot, int rows, int columns, bool bare = false);
std::string render_svg(const Plot& plot, int rows, int columns);

extern "C" {
[[gnu::visibility("default")]] void qc_plot_pixels(const Plot& plot, bool bare, Array& rgb);
[[gnu::visibility("default")]] void qc_plot_svg(const Plot& plot, int rows, int columns, std::string& svg);
}

}  // namespace qc
