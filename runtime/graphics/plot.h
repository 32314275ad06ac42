// What a figure shows. plugin/plot.cpp draws it.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/graphics/picture.h"

namespace qc {

enum class Line : uint8_t { None, Solid, Dashed, Dotted, DashDot };

// One of MATLAB's letters, such as 'r'.
std::optional<Colour> lettered_colour(char letter);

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

struct Box {
  double left, top, width, height;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  bool operator==(const Box&) const = default;
};

struct Image {
  ArrayPtr values;  // A copy, with two or three dimensions.
  Interval range;
  // The coordinates of the first and last column and row.
  Interval x, y;
  bool is_chart = false;  // From `imagesc`: it has axes, and is stretched if it is thin.

  bool has_one_channel() const { return values->shape()[2] == 1; }
};

// Of an axis of curves.
struct Scale {
  bool is_logarithmic = false;
  Interval limits{-INFINITY, INFINITY};  // The data decide an end that has no place on the axis.
};

// One panel of a figure.
struct Plot {
  static constexpr Box whole_figure{0, 0, 1, 1};

  Box place = whole_figure;
  std::optional<Image> image;             // It lies under the series, with row 0 at the top.
  ColourMap colour_map;                   // Empty for the default.
  std::optional<std::string> colour_bar;  // Its label.
  std::vector<Series> series;
  Scale x_scale, y_scale;
  std::vector<std::string> legend;  // For the first series.
  std::string title, x_label, y_label;

  bool hold = false;             // New series join these.
  bool is_carried_over = false;  // It was shown in the figure before.

  bool is_empty() const { return !image && series.empty(); }
  bool has_axes() const { return !series.empty() || (image && image->is_chart); }
  bool has_colour_bar() const { return colour_bar && image && image->has_one_channel(); }
  Colour colour(size_t index) const;
  ColourMap image_colours() const;
  ArrayPtr picture() const;
};

struct Figure {
  std::vector<Plot> plots{1};
  std::string title;

  bool is_empty() const;
  bool has_one_plot() const { return plots[0].place == Plot::whole_figure; }
  // An image with nothing on or around it.
  bool is_plain_picture() const;
};

// In pixels.
struct Size {
  double width, height;
};

// RGB. The figure chooses its size, and tries to stay within `limit`.
ArrayPtr render_pixels(const Figure& figure, Size limit);
std::string render_svg(const Figure& figure, Size limit);
// Only the area inside the axes, drawn for very few pixels.
ArrayPtr render_bare(const Plot& plot, int rows, int columns);

extern "C" {
// The arrays are the caller's, since a plugin has its own copy of the memory manager.
[[gnu::visibility("default")]] void qc_figure_pixels(
    const Figure& figure, Size limit, const std::function<Array&(int rows, int columns)>& make_rgb);
[[gnu::visibility("default")]] void qc_figure_svg(const Figure& figure, Size limit, std::string& svg);
[[gnu::visibility("default")]] void qc_bare_plot(const Plot& plot, Array& rgb);
}

}  // namespace qc
