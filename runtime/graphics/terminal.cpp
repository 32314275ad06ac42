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

std::string horizontal_ticks(const Plot& plot, size_t indent, int columns) {
  const Axis axis = horizontal_axis(plot, columns / 10);
  std::string line;
  for (const Axis::Tick& tick : axis.ticks) {
    const int64_t start = indent + cell_of(axis, tick.value, columns) - tick.label.size() / 2;
    if (start <= std::ssize(line) || start + tick.label.size() > indent + columns + 2) continue;
    line.resize(start, ' ');
    line += tick.label;
  }
  return line + '\n';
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

std::string draw_picture(const Terminal& terminal, Array& picture) {
  const int lines = std::max(terminal.lines - 2, 1);  // The prompt needs room.
  if (terminal.protocol == Protocol::Blocks) {
    const ArrayPtr rgb = fitted(picture, 2 * lines, terminal.columns);
    std::string text;
    for (int64_t line = 0; 2 * line < rgb->shape()[0]; ++line) text += half_blocks(*rgb, line) + '\n';
    return text;
  }
  const ArrayPtr rgb = fitted(picture, terminal.height / terminal.lines * lines, terminal.width);
  if (terminal.protocol == Protocol::Sixel) return sixel(*rgb) + '\n';
  return (terminal.protocol == Protocol::Kitty ? kitty : iterm2)(encode_png(rgb)) + '\n';
}

std::string draw_plot_with_text(const Terminal& terminal, const Plot& plot) {
  const int lines = std::clamp(terminal.lines - 7, 4, 30);
  const Axis axis = vertical_axis(plot, lines / 2);
  std::vector<std::string> labels(lines);
  size_t indent = 1;
  for (const Axis::Tick& tick : axis.ticks) {
    labels[lines - 1 - cell_of(axis, tick.value, lines)] = tick.label + ' ';
    indent = std::max(indent, tick.label.size() + 1);
  }
  const int columns = std::clamp(terminal.columns - static_cast<int>(indent) - 2, 8, 120);
  const auto centred = [&](const std::string& text) {
    return text.empty() ? text
                        : std::string(indent + std::max<int64_t>(0, columns - std::ssize(text)) / 2, ' ') +
                              text + '\n';
  };

  const ArrayPtr rgb = render_pixels(plot, 2 * lines, columns, /*bare=*/true);
  std::string text = centred(plot.title) + (plot.y_label.empty() ? "" : plot.y_label + '\n');
  for (int line = 0; line < lines; ++line)
    text += fmt::format("{:>{}}{}\n", labels[line], indent, half_blocks(*rgb, line));
  text += horizontal_ticks(plot, indent, columns) + centred(plot.x_label);
  for (size_t i = 0; i < std::min(plot.legend.size(), plot.series.size()); ++i) {
    text += fmt::format("{:{}}{}\u2501\u2501{} {}\n", "", indent, colour_code(plot.colour(i)), reset_colours,
                        plot.legend[i]);
  }
  return text;
}

}  // namespace qc
