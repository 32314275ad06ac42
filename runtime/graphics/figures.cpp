#include "runtime/graphics/figures.h"

#include <algorithm>
#include <utility>

#include "runtime/core/console.h"
#include "runtime/graphics/terminal.h"
#include "runtime/io/file.h"
#include "runtime/io/image.h"

namespace qc {
namespace {

constexpr int plot_rows = 500;
constexpr int plot_columns = 800;

std::string draw(const Terminal& terminal, const Plot& plot) {
  if (plot.series.empty()) return draw_picture(terminal, *plot.picture);
  if (terminal.protocol == Terminal::Protocol::Blocks) return draw_plot_with_text(terminal, plot);
  // Drawn at the size at which it shows, since scaling blurs the lettering.
  const int rows =
      std::clamp(terminal.height / terminal.lines * (terminal.lines - 2), plot_rows / 2, plot_rows);
  return draw_picture(terminal,
                      *render_pixels(plot, rows, std::clamp(terminal.width, plot_columns / 2, plot_columns)));
}

}  // namespace

void Figures::start_figure() {
  show_pending();
  current_ = {};
  number_ = 0;
  hold = false;
}

void Figures::show_picture(ArrayPtr picture) {
  const bool held = hold;
  start_figure();
  hold = held;
  current_.picture = std::move(picture);
  show();
}

void Figures::add_series(std::vector<Series> series) {
  if (!hold) start_figure();
  std::ranges::move(series, std::back_inserter(current_.series));
  edit();
}

void Figures::set_title(std::string title) {
  // The picture is already there, so its title goes below it.
  if (current_.picture && current_.series.empty() && find_terminal()) write_output(title + '\n');
  edit().title = std::move(title);
}

Plot& Figures::edit() {
  is_pending_ = !current_.series.empty();
  return current_;
}

void Figures::show_pending() {
  if (std::exchange(is_pending_, false)) show();
}

ArrayPtr Figures::pixels() const {
  return current_.series.empty() ? current_.picture : render_pixels(current_, plot_rows, plot_columns);
}

void Figures::show() {
  if (const std::optional<Terminal> terminal = find_terminal())
    return write_output(draw(*terminal, current_));
  if (number_ == 0) number_ = ++shown_count_;
  const std::string name = fmt::format("{}-figure-{}.png", file_prefix, number_);
  write_image(name, {pixels()}, Type::U8);
  write_message(fmt::format("wrote {}\n", name));
}

void Figures::save(const std::filesystem::path& path) const {
  if (is_empty()) fail("there is no figure to save: call `plot` or `imshow` first");
  const std::string extension = lower_case_extension(path);
  if (extension == ".svg") return write_file(path, render_svg(current_, plot_rows, plot_columns));
  if (extension != ".png")
    fail("cannot write \"{}\": the extension of a figure must be .png or .svg", path.string());
  write_image(path, {pixels()}, Type::U8);
}

}  // namespace qc
