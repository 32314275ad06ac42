#include "runtime/graphics/figures.h"

#include <algorithm>
#include <utility>

#include "runtime/core/console.h"
#include "runtime/core/held_output.h"
#include "runtime/graphics/terminal.h"
#include "runtime/io/file.h"
#include "runtime/io/image.h"

namespace qc {
namespace {

constexpr Size largest_file{10000, 10000};

bool overlap(const Box& a, const Box& b) {
  constexpr double rounding = 1e-9;
  return std::min(a.right(), b.right()) - std::max(a.left, b.left) > rounding &&
         std::min(a.bottom(), b.bottom()) - std::max(a.top, b.top) > rounding;
}

}  // namespace

void Figures::next_figure(Figure figure) {
  show_pending();
  current_ = std::move(figure);
  number_ = 0;
}

void Figures::start_figure() {
  next_figure({});
  panel_ = 0;
  is_panel_chosen_ = false;
  chart_colours_.clear();
}

void Figures::choose_panel(const Box& place) {
  is_panel_chosen_ = true;
  std::vector<Plot>& plots = current_.plots;
  panel_ = std::ranges::find(plots, place, &Plot::place) - plots.begin();
  if (panel_ < plots.size()) return;
  const auto is_in_the_way = [&](const Plot& plot) { return overlap(plot.place, place); };
  if (std::ranges::any_of(plots, [&](const Plot& plot) { return is_in_the_way(plot) && !plot.is_empty(); }))
    next_figure({});
  std::erase_if(plots, is_in_the_way);
  panel_ = plots.size();
  plots.push_back({.place = place});
}

// An empty panel keeps what was set ahead of its data. To draw a panel anew, as a loop over `subplot` does,
// the next figure starts with the other panels as they are.
void Figures::clear_panel() {
  const bool is_in_grid = std::exchange(is_panel_chosen_, false) && !current_.has_one_plot();
  if (panel().is_empty()) return;
  if (!is_in_grid) {
    next_figure({});
    panel_ = 0;
    return;
  }
  if (!panel().is_carried_over) {
    next_figure(current_);
    for (Plot& plot : current_.plots) plot.is_carried_over = true;
  }
  panel() = {.place = panel().place};
}

void Figures::show_image(Image image) {
  const bool hold = panel().hold;
  clear_panel();
  Plot& plot = panel();
  plot.hold = hold;
  plot.is_carried_over = false;
  if (image.is_chart && plot.colour_map.empty()) plot.colour_map = chart_colours_;
  plot.image = std::move(image);
  if (current_.has_one_plot() && !find_terminal()) return show();
  refresh();
}

Plot& Figures::add_series(std::vector<Series> series) {
  if (!panel().hold) clear_panel();
  is_panel_chosen_ = false;
  panel().is_carried_over = false;
  std::ranges::move(series, std::back_inserter(panel().series));
  refresh();
  return panel();
}

void Figures::set_colour_map(const ColourMap& map) {
  chart_colours_ = panel().colour_map = map;
  for (Plot& plot : current_.plots)
    if (plot.image && plot.image->is_chart && plot.colour_map.empty()) plot.colour_map = map;
  refresh();
}

void Figures::set_figure_title(std::string title) {
  current_.title = std::move(title);
  refresh();
}

// A file can be written again, but a terminal keeps what it gets. So there a picture is held back for a
// moment.
void Figures::refresh() {
  const std::optional<Terminal> terminal = find_terminal();
  const bool shows_now = terminal && current_.has_one_plot() && panel().image && panel().series.empty();
  drop_held_output();
  if (shows_now) hold_output(draw_figure(*terminal, current_));
  is_pending_ = !shows_now && !current_.is_empty();
}

void Figures::show_pending() {
  release_held_output();
  drop_held_output();
  if (std::exchange(is_pending_, false)) show();
  is_announced_ = false;
}

ArrayPtr Figures::pixels() const {
  return current_.is_plain_picture() ? current_.plots[0].picture() : render_pixels(current_, largest_file);
}

void Figures::show() {
  if (const std::optional<Terminal> terminal = find_terminal())
    return write_output(draw_figure(*terminal, current_));
  if (number_ == 0) number_ = ++shown_count_;
  const std::string name = fmt::format("{}-figure-{}.png", file_prefix, number_);
  write_image(name, {pixels()}, Type::U8);
  if (!std::exchange(is_announced_, true)) write_message(fmt::format("wrote {}\n", name));
}

void Figures::save(const std::filesystem::path& path) const {
  if (current_.is_empty()) fail("there is no figure to save: call `plot` or `imshow` first");
  const std::string extension = lower_case_extension(path);
  if (extension == ".svg") return write_file(path, render_svg(current_, largest_file));
  if (extension != ".png")
    fail("cannot write \"{}\": the extension of a figure must be .png or .svg", path.string());
  write_image(path, {pixels()}, Type::U8);
}

}  // namespace qc
