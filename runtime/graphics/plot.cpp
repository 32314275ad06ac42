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

Style parse_style(std::string_view text) {
  Style style;
  std::optional<Line> line;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    const auto* named =
        std::ranges::find_if(lines, [&](const auto& entry) { return rest.starts_with(entry.first); });
    if (named != std::end(lines) && !line) {
      line = named->second;
      rest.remove_prefix(named->first.size() - 1);
    } else if (const size_t index = colour_letters.find(rest[0]); index != rest.npos && !style.colour) {
      style.colour = lettered_colours[index];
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

ArrayPtr render_pixels(const Plot& plot, int rows, int columns, bool bare) {
  auto rgb = std::make_shared<Array>(Type::U8, Shape{rows, columns, 3});
  plugin().get<decltype(qc_plot_pixels)>("qc_plot_pixels")(plot, bare, *rgb);
  return rgb;
}

std::string render_svg(const Plot& plot, int rows, int columns) {
  std::string svg;
  plugin().get<decltype(qc_plot_svg)>("qc_plot_svg")(plot, rows, columns, svg);
  return svg;
}

}  // namespace qc
