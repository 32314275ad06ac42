#include "runtime/graphics/plot.h"

#include <algorithm>

#include "compiler/support/error.h"
#include "runtime/core/shared_library.h"

namespace qc {
namespace {

// Okabe and Ito's colours, which people with any kind of colour vision can tell apart.
constexpr Colour default_colours[] = {{0, 114, 178}, {213, 94, 0},   {0, 158, 115}, {204, 121, 167},
                                      {230, 159, 0}, {86, 180, 233}, {0, 0, 0}};

constexpr std::string_view colour_letters = "rgbcmykw";
constexpr Colour lettered_colours[] = {{255, 0, 0},   {0, 160, 0},   {0, 0, 255}, {0, 190, 190},
                                       {200, 0, 200}, {220, 200, 0}, {0, 0, 0},   {255, 255, 255}};
constexpr std::string_view markers = ".ox+*sd^v";
constexpr std::pair<std::string_view, Line> lines[] = {
    {"--", Line::Dashed}, {"-.", Line::DashDot}, {"-", Line::Solid}, {":", Line::Dotted}};

const SharedLibrary& plugin() {
  static const SharedLibrary library = SharedLibrary::plugin("plot");
  return library;
}

}  // namespace

std::optional<Colour> lettered_colour(char letter) {
  const size_t index = colour_letters.find(letter);
  return index == colour_letters.npos ? std::nullopt : std::optional(lettered_colours[index]);
}

Style parse_style(std::string_view text) {
  Style style;
  std::optional<Line> line;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    const auto* named =
        std::ranges::find_if(lines, [&](const auto& entry) { return rest.starts_with(entry.first); });
    if (named != std::end(lines) && !line) {
      line = named->second;
      rest.remove_prefix(named->first.size() - 1);
    } else if (!style.colour && lettered_colour(rest[0])) {
      style.colour = lettered_colour(rest[0]);
    } else if (markers.find(rest[0]) != rest.npos && !style.marker) {
      style.marker = rest[0];
    } else {
      fail(
          "\"{}\" is not a plot style: it may have one colour ({}), one marker ({}) and one line (- -- : -.)",
          text, colour_letters, markers);
    }
  }
  style.line = line.value_or(style.marker ? Line::None : Line::Solid);
  return style;
}

Colour Plot::colour(size_t index) const {
  return series[index].style.colour.value_or(default_colours[index % std::size(default_colours)]);
}

ColourMap Plot::image_colours() const {
  return colour_map.empty() ? named_colour_map(image->is_chart ? "viridis" : "gray") : colour_map;
}

ArrayPtr Plot::picture() const {
  return image->has_one_channel() && (image->is_chart || !colour_map.empty())
             ? to_picture(*image->values, image->range, image_colours())
             : to_picture(*image->values, image->range);
}

bool Figure::is_empty() const { return std::ranges::all_of(plots, &Plot::is_empty); }

bool Figure::is_plain_picture() const {
  const Plot& plot = plots[0];
  return has_one_plot() && plot.image && !plot.has_axes() && !plot.has_colour_bar() &&
         (title + plot.title + plot.x_label + plot.y_label).empty();
}

ArrayPtr render_pixels(const Figure& figure, Size limit) {
  ArrayPtr rgb;
  plugin().get<decltype(qc_figure_pixels)>("qc_figure_pixels")(
      figure, limit, [&](int rows, int columns) -> Array& {
        rgb = std::make_shared<Array>(Type::U8, Shape{rows, columns, 3});
        return *rgb;
      });
  return rgb;
}

std::string render_svg(const Figure& figure, Size limit) {
  std::string svg;
  plugin().get<decltype(qc_figure_svg)>("qc_figure_svg")(figure, limit, svg);
  return svg;
}

ArrayPtr render_bare(const Plot& plot, int rows, int columns) {
  auto rgb = std::make_shared<Array>(Type::U8, Shape{rows, columns, 3});
  plugin().get<decltype(qc_bare_plot)>("qc_bare_plot")(plot, *rgb);
  return rgb;
}

}  // namespace qc
