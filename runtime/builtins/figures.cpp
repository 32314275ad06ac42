// Pictures, plots and the progress bar.
#include "runtime/builtins/figures.h"

#include <cmath>
#include <numeric>

#include "runtime/builtins/elements.h"
#include "runtime/builtins/files.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/status_line.h"
#include "runtime/graphics/figures.h"
#include "runtime/graphics/picture.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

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

Interval shown_range(const Call& call, Array& image) {
  if (call.count() == 1) return default_range(image);
  const ArrayPtr ends = real_array(call, 1);
  if (ends->count() == 0) return value_range(image).value_or(Interval{0, 1});
  if (ends->count() != 2) call.reject(1, "[low, high] or []");
  const Interval range{ends->get(0).as_double(), ends->get(1).as_double()};
  if (!std::isfinite(range.high - range.low)) call.reject(1, "a finite range");
  return range;
}

Results imshow(const Call& call) {
  const ArrayPtr image = real_array(call, 0);
  const Shape& shape = image->shape();
  if (image->count() == 0 || shape[2] > 4 || shape.count_from(3) != 1)
    call.reject(0, "an image of 1 to 4 channels");
  figures(call.context).show_picture(to_picture(*image, shown_range(call, *image)));
  return figure_object(call);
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
    fail("`plot` needs an x for each y, but their sizes are {} and {}",
         visible_shape(*call.array(next - 2)).text(), visible_shape(*call.array(next - 1)).text());
  }
  const Style style =
      next < call.count() && call.arguments[next].string() ? parse_style(call.string(next++)) : Style{};
  for (size_t i = 0; i < ys.size(); ++i) all.push_back({xs[i % xs.size()], std::move(ys[i]), style});
}

Results plot(const Call& call) {
  std::vector<Series> all;
  for (int next = 0; next < call.count();) read_series(call, next, all);
  figures(call.context).add_series(std::move(all));
  return figure_object(call);
}

Results hold(const Call& call) {
  bool& held = figures(call.context).hold;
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

Results title(const Call& call) {
  figures(call.context).set_title(call.string(0));
  return {};
}

template <std::string Plot::*label>
Results set_label(const Call& call) {
  figures(call.context).edit().*label = call.string(0);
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
  figures(call.context).edit().legend = std::move(names);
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
      {"figure", 0, 1, figure},
      {"hold", 0, 1, hold},
      {"imshow", 1, 2, imshow},
      {"legend", 1, Builtin::any_count, legend},
      {"plot", 1, Builtin::any_count, plot},
      {"progress", 2, 2, progress},
      {"savefig", 1, 1, savefig},
      {"title", 1, 1, title},
      {"xlabel", 1, 1, set_label<&Plot::x_label>},
      {"ylabel", 1, 1, set_label<&Plot::y_label>},
  };
  return table;
}

}  // namespace qc
