#include "runtime/graphics/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/error.h"
#include "runtime/core/environment.h"
#include "runtime/core/shared_library.h"
#include "runtime/graphics/axis.h"
#include "runtime/graphics/picture.h"
#include "runtime/graphics/plugin/sixel.h"
#include "runtime/io/image.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

using Protocol = Terminal::Protocol;

constexpr std::string_view reset_colours = "\x1b[0m";

std::optional<Protocol> choose_protocol() {
  const std::string_view chosen = environment("QC_GRAPHICS");
  if (chosen == "kitty") return Protocol::Kitty;
  if (chosen == "iterm2") return Protocol::Iterm2;
  if (chosen == "sixel") return Protocol::Sixel;
  if (chosen == "blocks") return Protocol::Blocks;
  if (chosen == "file") return std::nullopt;
  if (!chosen.empty())
    fail("QC_GRAPHICS is \"{}\", but must be kitty, iterm2, sixel, blocks or file", chosen);

  const std::string_view term = environment("TERM");
  const std::string_view program = environment("TERM_PROGRAM");
  if (!isatty(STDOUT_FILENO) || term == "dumb") return std::nullopt;
  // A multiplexer inherits the variables of the terminal around it, but does not pass pictures on.
  if (term.starts_with("screen") || term.starts_with("tmux")) return Protocol::Blocks;
  if (term == "xterm-kitty" || term == "xterm-ghostty" || !environment("KITTY_WINDOW_ID").empty())
    return Protocol::Kitty;
  if (program == "iTerm.app" || program == "WezTerm" || program == "mintty" ||
      environment("LC_TERMINAL") == "iTerm2") {
    return Protocol::Iterm2;
  }
  if (term.starts_with("foot") || term.starts_with("mlterm") || term == "contour" || term.ends_with("sixel"))
    return Protocol::Sixel;
  return Protocol::Blocks;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string padded = std::string(bytes) + '\0';
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (size_t i = 0; i * 6 < bytes.size() * 8; ++i) {
    text[i] = alphabet[packed_sample(reinterpret_cast<const uint8_t*>(padded.data()), i, 6)];
  }
  return text;
}

std::string kitty(std::string_view png) {
  constexpr size_t chunk = 4096;
  const std::string data = base64(png);
  std::string text;
  for (size_t at = 0; at < data.size(); at += chunk) {
    text += fmt::format("\x1b_G{}m={:d};{}\x1b\\", at == 0 ? "a=T,f=100,q=2," : "", at + chunk < data.size(),
                        data.substr(at, chunk));
  }
  return text;
}

std::string iterm2(std::string_view png) {
  return fmt::format("\x1b]1337;File=inline=1;size={}:{}\a", png.size(), base64(png));
}

std::string sixel(Array& rgb) {
  static const SharedLibrary plugin = SharedLibrary::plugin("sixel");
  std::string text;
  plugin.get<decltype(qc_sixel)>("qc_sixel")(rgb, text);
  return text;
}

std::string colour_code(Colour colour, bool background = false) {
  return fmt::format("\x1b[{};2;{};{};{}m", background ? 48 : 38, colour.red, colour.green, colour.blue);
}

// Two rows of pixels: the upper is the character's colour, and the lower its background.
std::string half_blocks(Array& rgb, int64_t line) {
  const int64_t columns = rgb.shape()[1];
  const std::span<const Colour> pixels = samples<Colour>(rgb);
  std::string text;
  for (size_t at = 2 * line * columns, end = at + columns; at < end; ++at) {
    text += colour_code(pixels[at]);
    if (at + columns < pixels.size()) text += colour_code(pixels[at + columns], true);
    text += "\u2580";
  }
  return text.append(reset_colours);
}

// A tiny picture is enlarged by a whole factor, so that its pixels can be seen.
ArrayPtr fitted(Array& picture, int max_rows, int max_columns) {
  const auto rows = static_cast<double>(picture.shape()[0]);
  const auto columns = static_cast<double>(picture.shape()[1]);
  const double room = std::min(max_rows / rows, max_columns / columns);
  const double scale = room < 1 ? room : std::max(1, static_cast<int>(room / 2));
  return resample_to_rgb(picture, std::max(1L, std::lround(rows * scale)),
                         std::max(1L, std::lround(columns * scale)));
}

int64_t cell_of(const Axis& axis, double value, int cells) {
  return std::clamp(static_cast<int>(axis.position(value) * cells), 0, cells - 1);
}

// The columns that a tick's label takes: one for each character of UTF-8.
int64_t label_width(const std::string& label) {
  return std::ranges::count_if(label, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string horizontal_ticks(const Axis& axis, int64_t indent, int columns) {
  std::string line;
  int64_t end = -1;
  for (const Axis::Tick& tick : axis.ticks) {
    const int64_t width = label_width(tick.label);
    const int64_t start = std::max<int64_t>(0, indent + cell_of(axis, tick.value, columns) - width / 2);
    if (width == 0 || start <= end || start + width > indent + columns + 2) continue;
    line.append(start - std::max<int64_t>(end, 0), ' ').append(tick.label);
    end = start + width;
  }
  return line + '\n';
}

std::string centred(const std::string& text, int64_t indent, int columns) {
  return text.empty() ? text : fmt::format("{:{}}{:^{}}\n", "", indent, text, columns);
}

// Ticks follow their values, which may fall to the right.
Axis from_the_left(Axis axis) {
  std::ranges::sort(axis.ticks, {}, [&](const Axis::Tick& tick) { return axis.position(tick.value); });
  return axis;
}

std::string colour_bar_in_blocks(const Plot& plot, int64_t indent, int columns) {
  const ColourMap map = plot.image_colours();
  std::string text(indent, ' ');
  for (int i = 0; i < columns; ++i) text += colour_code(colour_at(map, (i + 0.5) / columns)) + "\u2584";
  return text.append(reset_colours) + '\n' +
         horizontal_ticks(from_the_left(colour_axis(plot, columns / 8)), indent, columns) +
         centred(*plot.colour_bar, indent, columns);
}

// Half blocks are too coarse for lettering, so the labels are text.
std::string plot_in_blocks(const Terminal& terminal, const Plot& plot) {
  constexpr int least_bar_columns = 30;
  const int free_lines = terminal.lines - 2 - (plot.has_colour_bar() ? 2 : 0);  // The prompt needs room.
  ArrayPtr rgb;
  std::vector<std::string> labels;
  int64_t indent = 0;
  if (plot.has_axes()) {
    const int lines = std::clamp(free_lines - 5, 4, 30);
    const Axis axis = vertical_axis(plot, lines / 2);
    labels.resize(lines);
    for (const Axis::Tick& tick : axis.ticks) {
      if (!tick.label.empty()) labels[lines - 1 - cell_of(axis, tick.value, lines)] = tick.label + ' ';
      indent = std::max(indent, label_width(tick.label) + 1);
    }
    rgb = render_bare(plot, 2 * lines, std::clamp(terminal.columns - static_cast<int>(indent) - 2, 8, 120));
  } else {
    rgb = fitted(*plot.picture(), 2 * std::max(free_lines - !plot.title.empty(), 1), terminal.columns);
    labels.resize((rgb->shape()[0] + 1) / 2);
  }

  const auto columns = static_cast<int>(rgb->shape()[1]);
  std::string text = centred(plot.title, indent, columns) + (plot.y_label.empty() ? "" : plot.y_label + '\n');
  for (int line = 0; line < std::ssize(labels); ++line)
    text +=
        std::string(indent - label_width(labels[line]), ' ') + labels[line] + half_blocks(*rgb, line) + '\n';
  if (plot.has_axes())
    text += horizontal_ticks(from_the_left(horizontal_axis(plot, columns / 10)), indent, columns);
  text += centred(plot.x_label, indent, columns);
  if (plot.has_colour_bar()) text += colour_bar_in_blocks(plot, indent, std::max(columns, least_bar_columns));
  for (size_t i = 0; i < std::min(plot.legend.size(), plot.series.size()); ++i) {
    text += fmt::format("{:{}}{}\u2501\u2501{} {}\n", "", indent, colour_code(plot.colour(i)), reset_colours,
                        plot.legend[i]);
  }
  return text;
}

// Side by side the panels would have too few blocks, so each follows the last.
std::string figure_in_blocks(const Terminal& terminal, const Figure& figure) {
  std::vector<const Plot*> plots;
  for (const Plot& plot : figure.plots)
    if (!plot.is_empty()) plots.push_back(&plot);
  std::ranges::sort(plots, {}, [](const Plot* plot) { return std::pair(plot->place.top, plot->place.left); });
  std::string text = figure.title.empty() ? "" : figure.title + '\n';
  for (const Plot* plot : plots) text += (plot == plots[0] ? "" : "\n") + plot_in_blocks(terminal, *plot);
  return text;
}

}  // namespace

std::optional<Terminal> find_terminal() {
  const std::optional<Protocol> protocol = choose_protocol();
  if (!protocol) return std::nullopt;
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  const int lines = size.ws_row ? size.ws_row : 24;
  const int columns = size.ws_col ? size.ws_col : 80;
  return Terminal{*protocol, lines, columns, size.ws_ypixel ? size.ws_ypixel : 20 * lines,
                  size.ws_xpixel ? size.ws_xpixel : 10 * columns};
}

std::string draw_figure(const Terminal& terminal, const Figure& figure) {
  if (terminal.protocol == Protocol::Blocks) return figure_in_blocks(terminal, figure);
  const int height = terminal.height / terminal.lines * std::max(terminal.lines - 2, 1);
  // Drawn at the size at which it shows, since scaling blurs the lettering.
  const ArrayPtr picture =
      figure.is_plain_picture()
          ? figure.plots[0].picture()
          : render_pixels(figure, {static_cast<double>(terminal.width), static_cast<double>(height)});
  const ArrayPtr rgb = fitted(*picture, height, terminal.width);
  if (terminal.protocol == Protocol::Sixel) return sixel(*rgb) + '\n';
  return (terminal.protocol == Protocol::Kitty ? kitty : iterm2)(encode_png(rgb)) + '\n';
}

}  // namespace qc
