// Lays out a plot: the axes, their labels, the series and the legend.
#include <cairo-svg.h>

#include <algorithm>
#include <cmath>

#include "runtime/graphics/axis.h"
#include "runtime/graphics/plugin/canvas.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr Colour paper{255, 255, 255};
constexpr Colour grid{228, 228, 228};
constexpr Colour frame{90, 90, 90};
constexpr double small_type = 13;
constexpr double label_type = 15;
constexpr double title_type = 18;
constexpr double gap = 8;
constexpr double tick_length = 4;
constexpr double bare_pen = 0.65;

class Painter {
 public:
  Painter(const Plot& plot, const Surface& surface, int rows, int columns, bool bare)
      : plot_(plot),
        canvas_(surface, bare ? bare_pen : 1),
        page_{0, 0, static_cast<double>(columns), static_cast<double>(rows)},
        area_(page_),
        bare_(bare),
        x_(horizontal_axis(plot, columns / 80)),
        y_(vertical_axis(plot, rows / 55)) {}

  void paint() {
    canvas_.fill(page_, paper);
    if (!bare_) {
      lay_out();
      draw_ticks();
    }
    if (plot_.picture) canvas_.picture(*plot_.picture, area_);
    for (size_t i = 0; i < plot_.series.size(); ++i) {
      canvas_.series(points(plot_.series[i]), plot_.series[i].style, plot_.colour(i), area_);
    }
    if (!bare_) {
      canvas_.outline(area_, frame);
      draw_labels();
      draw_legend();
    }
    canvas_.finish();
  }

 private:
  Point place(double x, double y) const {
    // Cairo's coordinates overflow far outside the page.
    const auto bounded = [](double position) {
      return std::isinf(position) ? NAN : std::clamp(position, -1e3, 1e3);
    };
    return {area_.left + bounded(x_.position(x)) * area_.width,
            area_.bottom() - bounded(y_.position(y)) * area_.height};
  }

  std::vector<Point> points(const Series& series) const {
    std::vector<Point> all(series.x.size());
    std::ranges::transform(series.x, series.y, all.begin(), [&](double x, double y) { return place(x, y); });
    return all;
  }

  double widest_label(const Axis& axis) {
    double widest = 0;
    for (const Axis::Tick& tick : axis.ticks)
      widest = std::max(widest, canvas_.text_width(tick.label, small_type));
    return widest;
  }

  void lay_out() {
    const auto room = [](const std::string& text, double size) { return text.empty() ? 0 : size + gap; };
    const double left = std::ceil(3 * gap + widest_label(y_) + room(plot_.y_label, label_type));
    const double right = std::ceil(2 * gap + widest_label(x_) / 2);
    const double top = 2 * gap + room(plot_.title, title_type);
    const double bottom = 3 * gap + small_type + room(plot_.x_label, label_type);
    area_ = {left, top, page_.width - left - right, page_.height - top - bottom};
    if (plot_.picture) {  // Its pixels stay square.
      const double aspect = (x_.end - x_.start) / (y_.start - y_.end);
      const double width = std::ceil(std::min(area_.width, area_.height * aspect));
      const double height = std::ceil(std::min(area_.height, area_.width / aspect));
      area_ = {std::floor(left + (area_.width - width) / 2), std::floor(top + (area_.height - height) / 2),
               width, height};
    }
    const int fitting = static_cast<int>(area_.width / (widest_label(x_) + 2 * gap));
    if (std::ssize(x_.ticks) > fitting) x_ = horizontal_axis(plot_, fitting);
    if (plot_.picture) y_ = vertical_axis(plot_, static_cast<int>(area_.height / 45));
  }

  void draw_ticks() {
    for (const Axis::Tick& tick : x_.ticks) {
      const double x = place(tick.value, 0).x;
      canvas_.rule({x, area_.top}, {x, area_.bottom()}, grid);
      canvas_.rule({x, area_.bottom()}, {x, area_.bottom() + tick_length}, frame);
      canvas_.text(tick.label, {x, area_.bottom() + gap + small_type / 2}, 0.5, small_type);
    }
    for (const Axis::Tick& tick : y_.ticks) {
      const double y = place(0, tick.value).y;
      canvas_.rule({area_.left, y}, {area_.right(), y}, grid);
      canvas_.rule({area_.left - tick_length, y}, {area_.left, y}, frame);
      canvas_.text(tick.label, {area_.left - gap, y}, 1, small_type);
    }
  }

  void draw_labels() {
    const Point centre{area_.left + area_.width / 2, area_.top + area_.height / 2};
    const double room = 2 * (page_.width - centre.x - gap);
    const double title_size =
        title_type * std::min(1.0, room / (1 + canvas_.text_width(plot_.title, title_type)));
    canvas_.text(plot_.title, {centre.x, area_.top - gap - title_type / 2}, 0.5, title_size);
    canvas_.text(plot_.x_label, {centre.x, area_.bottom() + 2 * gap + small_type + label_type / 2}, 0.5,
                 label_type);
    canvas_.text(plot_.y_label, {area_.left - 2 * gap - widest_label(y_) - label_type / 2, centre.y}, 0.5,
                 label_type, true);
  }

  // The corner where it hides the fewest points.
  Box legend_box(double width, double height) const {
    const double left = area_.left + gap;
    const double right = area_.right() - gap - width;
    const double top = area_.top + gap;
    const double bottom = area_.bottom() - gap - height;
    const Box corners[] = {{right, top, width, height},
                           {left, top, width, height},
                           {right, bottom, width, height},
                           {left, bottom, width, height}};
    int64_t hidden[std::size(corners)] = {};
    for (const Series& series : plot_.series) {
      for (const Point point : points(series)) {
        for (size_t i = 0; i < std::size(corners); ++i) hidden[i] += corners[i].contains(point);
      }
    }
    return corners[std::ranges::min_element(hidden) - hidden];
  }

  void draw_legend() {
    constexpr double sample_length = 28;
    constexpr double row_height = small_type + 6;
    const size_t count = std::min(plot_.legend.size(), plot_.series.size());
    if (count == 0) return;
    double widest = 0;
    for (size_t i = 0; i < count; ++i)
      widest = std::max(widest, canvas_.text_width(plot_.legend[i], small_type));
    const Box box =
        legend_box(3 * gap + sample_length + widest, gap + row_height * static_cast<double>(count));
    canvas_.fill(box, paper, 0.9);
    canvas_.outline(box, grid);
    for (size_t i = 0; i < count; ++i) {
      const Style& style = plot_.series[i].style;
      const Point start{box.left + gap, box.top + gap / 2 + row_height * (static_cast<double>(i) + 0.5)};
      const Point ends[] = {start, {start.x + sample_length, start.y}};
      const Point middle[] = {{start.x + sample_length / 2, start.y}};
      canvas_.series(ends, {style.line}, plot_.colour(i), box);
      canvas_.series(middle, {Line::None, style.marker}, plot_.colour(i), box);
      canvas_.text(plot_.legend[i], {ends[1].x + gap, start.y}, 0, small_type);
    }
  }

  const Plot& plot_;
  Canvas canvas_;
  Box page_;
  Box area_;  // Inside the axes.
  bool bare_;
  Axis x_, y_;
};

cairo_status_t append(void* text, const unsigned char* bytes, unsigned count) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), count);
  return CAIRO_STATUS_SUCCESS;
}

}  // namespace

void qc_plot_pixels(const Plot& plot, bool bare, Array& rgb) {
  const int rows = static_cast<int>(rgb.shape()[0]);
  const int columns = static_cast<int>(rgb.shape()[1]);
  const Surface surface(cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows), cairo_surface_destroy);
  Painter(plot, surface, rows, columns, bare).paint();
  cairo_surface_flush(surface.get());
  const uint8_t* source = cairo_image_surface_get_data(surface.get());
  uint8_t* target = writable_samples<uint8_t>(rgb).data();
  for (int at = 0; at < rows * columns; ++at)
    std::reverse_copy(source + 4 * at, source + 4 * at + 3, target + 3 * at);
}

void qc_plot_svg(const Plot& plot, int rows, int columns, std::string& svg) {
  const Surface surface(cairo_svg_surface_create_for_stream(append, &svg, columns, rows),
                        cairo_surface_destroy);
  cairo_svg_surface_set_document_unit(surface.get(), CAIRO_SVG_UNIT_PX);
  Painter(plot, surface, rows, columns, false).paint();
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
}

}  // namespace qc
