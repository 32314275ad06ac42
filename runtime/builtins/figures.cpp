// Pictures, plots and the progress bar.
#include "runtime/builtins/figures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runtime/builtins/colours.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/files.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/status_line.h"
#include "runtime/graphics/figures.h"
#include "runtime/graphics/picture.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr int64_t max_grid_side = 32;
constexpr int64_t max_colours = 1 << 16;

Figures& figures(Context& context) {
  auto& state = context.state<Figures>();
  state.file_prefix = context.script().has_extension() ? context.script().stem().string() : "qc";
  return state;
}

// Quasar's figures are windows. Their methods have nothing to act on here, but programs that call them must
// run.
Results figure_object(const Call& call) {
  if (call.wanted == 0) return {};
  auto figure = std::make_shared<Object>();
  const auto method = std::make_shared<const Closure>(Closure{"_figure_method"});
  for (const char* name : {"close", "connect", "disconnect", "focus", "hide", "show", "update", "zoom"}) {
    figure->fields[name] = method;
  }
  return {figure};
}

Results figure_method(const Call& /*call*/) { return {}; }

Results figure(const Call& call) {
  figures(call.context).start_figure();
  return figure_object(call);
}

// Panels count from 1, as in MATLAB and in matplotlib. A count from 0 then fails at its first call, whereas
// the opposite mistake would only shift the panels.
Results subplot(const Call& call) {
  std::vector<int64_t> numbers = whole_numbers(call, 0);
  if (numbers.size() == 1 && numbers[0] >= 110 && numbers[0] <= 999)
    numbers = {numbers[0] / 100, numbers[0] / 10 % 10, numbers[0] % 10};
  if (numbers.size() < 3) fail("`subplot` takes the rows, the columns and a panel, as in `subplot(1, 2, 1)`");
  const int64_t rows = numbers[0];
  const int64_t columns = numbers[1];
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > max_grid_side)
    fail("`subplot` takes 1 to {} rows and columns, not {} by {}", max_grid_side, rows, columns);
  int64_t top = rows, left = columns, bottom = 0, right = 0;
  for (const int64_t k : std::span(numbers).subspan(2)) {
    if (k < 1 || k > rows * columns) {
      throw Error(
          {},
          fmt::format("there is no panel {}: `subplot` counts from 1 to {} here, along the rows", k,
                      rows * columns),
          k == 0 ? fmt::format("for a `k` that counts from 0, write `subplot({}, {}, k + 1)`", rows, columns)
                 : "");
    }
    top = std::min(top, (k - 1) / columns);
    left = std::min(left, (k - 1) % columns);
    bottom = std::max(bottom, (k - 1) / columns + 1);
    right = std::max(right, (k - 1) % columns + 1);
  }
  const auto share = [](int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  figures(call.context)
      .choose_panel(
          {share(left, columns), share(top, rows), share(right - left, columns), share(bottom - top, rows)});
  return figure_object(call);
}

Interval range_argument(const Call& call, int i, Array& image) {
  const ArrayPtr ends = real_array(call, i);
  if (ends->count() == 0) return value_range(image).value_or(Interval{0, 1});
  if (ends->count() != 2) call.reject(i, "[low, high] or []");
  const Interval range{ends->get(0).as_double(), ends->get(1).as_double()};
  if (!std::isfinite(range.high - range.low)) call.reject(i, "a finite range");
  return range;
}

// A copy, since it is drawn again when a label or a colour map follows.
Image copied_image(const Call& call, int i) {
  const ArrayPtr values = image_argument(call, i);
  const auto indices = [&](int d) { return Interval{0, static_cast<double>(values->shape()[d] - 1)}; };
  return {.values = converted(*values, values->type()), .x = indices(1), .y = indices(0)};
}

// Warns if a stray value turns the picture black.
Interval guessed_range(const Call& call, Array& image) {
  const Interval range = default_range(image);
  if (range.high > 1 && is_nearly_in_unit_range(image)) {
    const double greatest = value_range(image)->high;
    call.context.warn(
        fmt::format("the picture is almost black: {}, so `{}` takes 255 for white rather than 1",
                    greatest > 1.01 ? fmt::format("its values reach {:.4g}", greatest) : "it holds `inf`",
                    call.name),
        fmt::format("write `{0}(x, [0, 1])` to clip it, or `{0}(x, [])` to show its whole range", call.name));
  }
  return range;
}

void warn_of_idle_colour_bar(const Call& call) {
  const Plot& plot = figures(call.context).panel();
  if (plot.colour_bar && !plot.is_empty() && !plot.has_colour_bar()) {
    call.context.warn("no colour bar is drawn, since it needs a picture of one channel",
                      plot.image ? "show one channel, such as `x[:, :, 0]`" : "name curves with `legend`");
  }
}

Results show_image(const Call& call, Image image) {
  figures(call.context).show_image(std::move(image));
  warn_of_idle_colour_bar(call);
  return figure_object(call);
}

Results imshow(const Call& call) {
  Image image = copied_image(call, 0);
  image.range =
      call.count() > 1 ? range_argument(call, 1, *image.values) : guessed_range(call, *image.values);
  return show_image(call, std::move(image));
}

// Like MATLAB, this takes only the first and the last.
Interval coordinates_argument(const Call& call, int i, int64_t pixels) {
  const ArrayPtr all = real_array(call, i);
  if (all->count() == 2 || all->count() == pixels) {
    const Interval ends{all->get(0).as_double(), all->get(all->count() - 1).as_double()};
    if (std::isfinite(4 * ends.high - 4 * ends.low)) return ends;
  }
  call.reject(
      i, fmt::format("[first, last], or the {} coordinates of the {}", pixels, i == 0 ? "columns" : "rows"));
}

// imagesc([x, y,] image[, range])
Results imagesc(const Call& call) {
  const int at = call.count() > 2 ? 2 : 0;
  Image image = copied_image(call, at);
  image.is_chart = true;
  if (at > 0) {
    image.x = coordinates_argument(call, 0, image.values->shape()[1]);
    image.y = coordinates_argument(call, 1, image.values->shape()[0]);
  }
  if (call.count() > at + 1) {
    image.range = range_argument(call, at + 1, *image.values);
  } else {
    image.range = image.has_one_channel() ? value_range(*image.values).value_or(Interval{0, 1})
                                          : guessed_range(call, *image.values);
  }
  return show_image(call, std::move(image));
}

Results clim(const Call& call) {
  Figures& all = figures(call.context);
  std::optional<Image>& image = all.panel().image;
  if (!image) fail("`clim` needs a picture: call `imshow` or `imagesc` first");
  image->range = range_argument(call, 0, *image->values);
  all.refresh();
  return {};
}

Results colormap(const Call& call) {
  const int64_t count = call.count() > 1 ? call.integer(1) : 0;
  if (call.count() > 1 && (count < 1 || count > max_colours))
    call.reject(1, fmt::format("a count of colours from 1 to {}", max_colours));
  const ColourMap map = count > 0 ? named_colour_map(call.string(0), count) : colour_map_argument(call, 0);
  if (call.wanted > 0) return {colour_matrix(map, call.scalar())};
  figures(call.context).set_colour_map(map);
  return {};
}

Results colorbar(const Call& call) {
  const std::string label = call.count() > 0 ? call.string(0) : "";
  // MATLAB's words for a place must not become the label.
  for (const std::string side : {"north", "south", "east", "west"}) {
    if (label == side || label == side + "outside")
      call.reject(0, R"(a label or "off" (the bar is always at the right))");
  }
  Figures& all = figures(call.context);
  all.panel().colour_bar = label == "off" ? std::nullopt : std::optional(label);
  warn_of_idle_colour_bar(call);
  all.refresh();
  return {};
}

// The columns of a mat, or its rows if only they have the wanted length. A vector is one.
std::vector<std::vector<double>> strands(const Call& call, int i, int64_t wanted_length = 0) {
  const ArrayPtr array = convert_samples(real_array(call, i), Type::F64);
  const Shape& shape = array->shape();
  const std::span<const double> values = samples<double>(*array);
  if (is_vector(shape) || values.empty()) return {{values.begin(), values.end()}};
  if (shape.count_from(2) != 1) call.reject(i, "a vec or a mat");
  const bool by_rows = shape[0] != wanted_length && shape[1] == wanted_length;
  std::vector<std::vector<double>> all(shape[by_rows ? 0 : 1]);
  for (int64_t at = 0; at < array->count(); ++at)
    all[by_rows ? at / shape[1] : at % shape[1]].push_back(values[at]);
  return all;
}

// Takes `[x,] y [, style]` from argument `next` on.
void read_series(const Call& call, int& next, std::vector<Series>& all) {
  std::vector<std::vector<double>> xs;
  if (next + 1 < call.count() && !call.arguments[next + 1].string()) xs = strands(call, next++);
  auto ys = strands(call, next++, xs.empty() ? 0 : std::ssize(xs[0]));
  if (xs.empty()) {
    xs.emplace_back(ys[0].size());
    std::iota(xs[0].begin(), xs[0].end(), 0);
  }
  if (xs[0].size() != ys[0].size() || (xs.size() != 1 && xs.size() != ys.size())) {
    fail("`{}` needs an x for each y, but their sizes are {} and {}", call.name,
         visible_shape(*call.array(next - 2)).text(), visible_shape(*call.array(next - 1)).text());
  }
  const Style style =
      next < call.count() && call.arguments[next].string() ? parse_style(call.string(next++)) : Style{};
  for (size_t i = 0; i < ys.size(); ++i) all.push_back({xs[i % xs.size()], std::move(ys[i]), style});
}

// How many values have no place on a logarithmic x axis, and on a logarithmic y axis.
std::array<int64_t, 2> values_off_the_axes(const Plot& plot) {
  const auto count = [](const std::vector<double>& values) {
    return std::ranges::count_if(values, [](double value) { return value <= 0; });
  };
  std::array<int64_t, 2> counts{};
  for (const Series& series : plot.series) {
    if (plot.x_scale.is_logarithmic) counts[0] += count(series.x);
    if (plot.y_scale.is_logarithmic) counts[1] += count(series.y);
  }
  return counts;
}

void warn_of_lost_values(const Call& call, int64_t of_x, int64_t of_y) {
  if (of_x + of_y == 0) return;
  call.context.warn(
      fmt::format("`{}` leaves out {} value{} at or below 0, which a logarithmic axis cannot show", call.name,
                  of_x + of_y, of_x + of_y == 1 ? "" : "s"),
      of_x > 0 ? "give an x above 0, such as `1..numel(y)`: without one it counts from 0"
               : "write `max(abs(y), 1e-12)` to keep them in sight, or `plot` for linear axes");
}

template <bool is_x_logarithmic, bool is_y_logarithmic>
Results plot(const Call& call) {
  std::vector<Series> all;
  for (int next = 0; next < call.count();) read_series(call, next, all);
  const Plot& before = figures(call.context).panel();
  if ((is_x_logarithmic || is_y_logarithmic) && before.hold && before.image) {
    throw Error({}, fmt::format("`{}` cannot draw over a picture, whose axes are linear", call.name),
                R"(write `hold("off")` before it)");
  }
  const auto known = before.hold ? values_off_the_axes(before) : std::array<int64_t, 2>{};
  Plot& plot = figures(call.context).add_series(std::move(all));
  plot.x_scale.is_logarithmic |= is_x_logarithmic;
  plot.y_scale.is_logarithmic |= is_y_logarithmic;
  const auto lost = values_off_the_axes(plot);
  warn_of_lost_values(call, lost[0] - known[0], lost[1] - known[1]);
  return figure_object(call);
}

template <Scale Plot::*scale>
Results set_limits(const Call& call) {
  Figures& all = figures(call.context);
  if (all.panel().image)
    throw Error({}, fmt::format("`{}` is for curves, and this is a picture", call.name),
                "show a part of it, such as `x[0..99, 0..99]`");
  const ArrayPtr ends = real_array(call, 0);
  if (ends->count() != 2 || !(ends->get(0).as_double() < ends->get(1).as_double()))
    call.reject(0, "[low, high], with low below high");
  (all.panel().*scale).limits = {ends->get(0).as_double(), ends->get(1).as_double()};
  all.refresh();
  return {};
}

Results hold(const Call& call) {
  bool& held = figures(call.context).panel().hold;
  if (call.count() == 0) {
    held = !held;
  } else if (const std::string* word = call.arguments[0].string()) {
    if (*word != "on" && *word != "off") call.reject(0, R"("on" or "off")");
    held = *word == "on";
  } else {
    held = call.real(0) != 0;
  }
  // Quasar's display loops ask it whether a window is open.
  if (call.wanted > 0) return {Number::of_integer(0)};
  return {};
}

Results sgtitle(const Call& call) {
  figures(call.context).set_figure_title(call.string(0));
  return {};
}

template <std::string Plot::*label>
Results set_label(const Call& call) {
  figures(call.context).panel().*label = call.string(0);
  figures(call.context).refresh();
  return {};
}

Results legend(const Call& call) {
  std::vector<std::string> names;
  for (int i = 0; i < call.count(); ++i) {
    const Cell* cell = call.arguments[i].cell();
    for (const Value& name : cell ? std::span(cell->items) : call.arguments.subspan(i, 1)) {
      if (!name.string()) call.reject(i, "a string or a cell of strings");
      names.push_back(*name.string());
    }
  }
  figures(call.context).panel().legend = std::move(names);
  figures(call.context).refresh();
  return {};
}

Results savefig(const Call& call) {
  figures(call.context).save(path_argument(call, 0));
  return {};
}

Results progress(const Call& call) {
  const int64_t step = call.integer(0);
  const int64_t steps = call.integer(1);
  // A loop may count from 0 or from 1.
  if (step < steps - 1) {
    show_progress({}, step, steps);
  } else {
    erase_progress();
  }
  return {};
}

}  // namespace

void finish_figures(Context& context) {
  erase_progress();
  figures(context).show_pending();
}

Builtins figure_builtins() {
  static constexpr Builtin table[] = {
      {"_figure_method", 0, Builtin::any_count, figure_method},
      {"clim", 1, 1, clim},
      {"colorbar", 0, 1, colorbar},
      {"colormap", 1, 2, colormap},
      {"figure", 0, 1, figure},
      {"hold", 0, 1, hold},
      {"imagesc", 1, 4, imagesc},
      {"imshow", 1, 2, imshow},
      {"label2rgb", 1, 4, label2rgb},
      {"labeloverlay", 2, 6, labeloverlay},
      {"legend", 1, Builtin::any_count, legend},
      {"loglog", 1, Builtin::any_count, plot<true, true>},
      {"plot", 1, Builtin::any_count, plot<false, false>},
      {"progress", 2, 2, progress},
      {"savefig", 1, 1, savefig},
      {"semilogx", 1, Builtin::any_count, plot<true, false>},
      {"semilogy", 1, Builtin::any_count, plot<false, true>},
      {"sgtitle", 1, 1, sgtitle},
      {"subplot", 1, 3, subplot},
      {"title", 1, 1, set_label<&Plot::title>},
      {"xlabel", 1, 1, set_label<&Plot::x_label>},
      {"xlim", 1, 1, set_limits<&Plot::x_scale>},
      {"ylabel", 1, 1, set_label<&Plot::y_label>},
      {"ylim", 1, 1, set_limits<&Plot::y_scale>},
  };
  return table;
}

}  // namespace qc
