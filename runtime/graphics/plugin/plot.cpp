// Paints a figure: the axes, their labels, the picture, the series, the legend and the colour bar.
#include <cairo-svg.h>

#include <algorithm>
#include <cmath>

#include "runtime/graphics/plugin/layout.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr Colour paper{255, 255, 255};
constexpr Colour grid{228, 228, 228};
constexpr Colour minor_grid{243, 243, 243};
constexpr Colour frame{90, 90, 90};
constexpr double tick_length = 4;
constexpr double bare_pen = 0.65;

class Painter {
 public:
  Painter(Canvas& canvas, const Panel& panel)
      : canvas_(canvas), panel_(panel), plot_(*panel.plot), area_(panel.area) {}

  void paint() {
    if (plot_.has_axes()) draw_ticks();
    paint_data();
    if (plot_.has_axes()) canvas_.outline(area_, frame);
    if (plot_.has_colour_bar()) draw_colour_bar();
    draw_labels();
    draw_legend();
  }

  void paint_data() {
    if (plot_.image) canvas_.picture(*plot_.picture(), area_);
    for (size_t i = 0; i < plot_.series.size(); ++i)
      canvas_.series(points(plot_.series[i]), plot_.series[i].style, plot_.colour(i), area_);
  }

 private:
  Point place(double x, double y) const {
    // Cairo's coordinates overflow far outside the page.
    const auto bounded = [](double position) {
      return std::isinf(position) ? NAN : std::clamp(position, -1e3, 1e3);
    };
    return {area_.left + bounded(panel_.x.position(x)) * area_.width,
            area_.bottom() - bounded(panel_.y.position(y)) * area_.height};
  }

  std::vector<Point> points(const Series& series) const {
    std::vector<Point> all(series.x.size());
    std::ranges::transform(series.x, series.y, all.begin(), [&](double x, double y) { return place(x, y); });
    return all;
  }

  void draw_ticks() {
    const auto length = [](const Axis::Tick& tick) {
      return tick.label.empty() ? tick_length / 2 : tick_length;
    };
    // The minor lines go under the others.
    for (const bool minor : {true, false}) {
      for (const Axis::Tick& tick : panel_.x.ticks) {
        if (tick.label.empty() != minor) continue;
        const double x = place(tick.value, 0).x;
        canvas_.rule({x, area_.top}, {x, area_.bottom()}, minor ? minor_grid : grid);
        canvas_.rule({x, area_.bottom()}, {x, area_.bottom() + length(tick)}, frame);
        canvas_.text(tick_text(tick), {x, area_.bottom() + gap + small_type / 2}, {0.5, 0.5});
      }
      for (const Axis::Tick& tick : panel_.y.ticks) {
        if (tick.label.empty() != minor) continue;
        const double y = place(0, tick.value).y;
        canvas_.rule({area_.left, y}, {area_.right(), y}, minor ? minor_grid : grid);
        canvas_.rule({area_.left - length(tick), y}, {area_.left, y}, frame);
        canvas_.text(tick_text(tick), {area_.left - gap, y}, {1, 0.5});
      }
    }
  }

  void draw_colour_bar() {
    const Box& bar = panel_.bar;
    const ColourMap map = plot_.image_colours();
    for (int row = 0; row < bar.height; ++row)
      canvas_.fill({bar.left, bar.top + row, bar.width, 1}, colour_at(map, 1 - (row + 0.5) / bar.height));
    canvas_.outline(bar, frame);
    for (const Axis::Tick& tick : panel_.colours.ticks) {
      const double y = bar.bottom() - std::clamp(panel_.colours.position(tick.value), 0.0, 1.0) * bar.height;
      canvas_.rule({bar.right(), y}, {bar.right() + tick_length, y}, frame);
      canvas_.text(tick_text(tick), {bar.right() + gap, y}, {0, 0.5});
    }
    canvas_.text(panel_.bar_label,
                 {bar.right() + tick_labels_width(canvas_, panel_.colours) + gap, bar.top + bar.height / 2},
                 {0.5, 0}, true);
  }

  void draw_labels() {
    const Point centre{area_.left + area_.width / 2, area_.top + area_.height / 2};
    const Box& body = plot_.has_colour_bar() ? panel_.bar : area_;
    canvas_.text(panel_.title, {centre.x, body.top - gap}, {0.5, 1});
    canvas_.text(panel_.x_label, {centre.x, area_.bottom() + tick_labels_height(panel_.x) + gap}, {0.5, 0});
    canvas_.text(panel_.y_label, {area_.left - tick_labels_width(canvas_, panel_.y) - gap, centre.y},
                 {0.5, 1}, true);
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
        for (size_t i = 0; i < std::size(corners); ++i) hidden[i] += contains(corners[i], point);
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
      widest = std::max(widest, canvas_.measure({plot_.legend[i], small_type}).width);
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
      canvas_.text({plot_.legend[i], small_type}, {ends[1].x + gap, start.y}, {0, 0.5});
    }
  }

  Canvas& canvas_;
  const Panel& panel_;
  const Plot& plot_;
  const Box& area_;
};

void paint(const Page& page, const Surface& surface) {
  Canvas canvas(surface, page.zoom);
  canvas.fill({0, 0, page.size.width, page.size.height}, paper);
  canvas.text(page.title, {page.size.width / 2, 1.5 * gap}, {0.5, 0});
  for (const Panel& panel : page.panels) Painter(canvas, panel).paint();
  canvas.finish();
}

// Calls `draw` with a surface, and copies what it drew.
template <class Draw>
void draw_into(Array& rgb, const Draw& draw) {
  const int rows = static_cast<int>(rgb.shape()[0]);
  const int columns = static_cast<int>(rgb.shape()[1]);
  const Surface surface(cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows), cairo_surface_destroy);
  draw(surface);
  cairo_surface_flush(surface.get());
  const uint8_t* source = cairo_image_surface_get_data(surface.get());
  uint8_t* target = writable_samples<uint8_t>(rgb).data();
  for (int64_t at = 0; at < int64_t{rows} * columns; ++at)
    std::reverse_copy(source + 4 * at, source + 4 * at + 3, target + 3 * at);
}

cairo_status_t append(void* text, const unsigned char* bytes, unsigned count) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), count);
  return CAIRO_STATUS_SUCCESS;
}

}  // namespace

void qc_figure_pixels(const Figure& figure, Size limit, const std::function<Array&(int, int)>& make_rgb) {
  const Page page = lay_out(figure, limit);
  draw_into(make_rgb(page.rows(), page.columns()), [&](const Surface& surface) { paint(page, surface); });
}

void qc_bare_plot(const Plot& plot, Array& rgb) {
  const Box area{0, 0, static_cast<double>(rgb.shape()[1]), static_cast<double>(rgb.shape()[0])};
  const Panel panel{.plot = &plot, .area = area, .x = horizontal_axis(plot, 0), .y = vertical_axis(plot, 0)};
  draw_into(rgb, [&](const Surface& surface) {
    Canvas canvas(surface, 1, bare_pen);
    canvas.fill(area, paper);
    Painter(canvas, panel).paint_data();
    canvas.finish();
  });
}

void qc_figure_svg(const Figure& figure, Size limit, std::string& svg) {
  const Page page = lay_out(figure, limit);
  const Surface surface(cairo_svg_surface_create_for_stream(append, &svg, page.columns(), page.rows()),
                        cairo_surface_destroy);
  cairo_svg_surface_set_document_unit(surface.get(), CAIRO_SVG_UNIT_PX);
  paint(page, surface);
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
}

}  // namespace qc
