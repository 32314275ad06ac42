// Each panel asks for a body of some size, and measures the margins that its labels need around that. Panels
// that share an edge take the same margin there, so that their axes line up. The page is the smallest that
// gives each panel all this within its share. Curves then fill their share, and a picture keeps its size in
// the middle.
#include "runtime/graphics/plugin/layout.h"

#include <algorithm>
#include <cmath>

namespace qc {
namespace {

constexpr double label_type = 15;
constexpr double title_type = 18;
constexpr double panel_title_type = 16;
constexpr double figure_title_type = 20;
constexpr double bar_width = 16;
constexpr Size tick_spacing{68, 44};
constexpr double bar_tick_spacing = 30;

constexpr Size curves_page{800, 500};
constexpr Size smallest_curves_page{400, 250};
constexpr Size usual_margins{100, 80};
constexpr double curves_aspect = 1.4;  // In a grid.
constexpr double grid_side = 1200;     // Of all bodies in a row or a column.
constexpr double largest_panel = 400;
constexpr double smallest_panel = 110;
constexpr double enlarged_side = 512;   // A lone picture grows towards it by a whole factor.
constexpr double unzoomed_side = 1024;  // Beyond it, the lettering grows.
constexpr double thinnest_chart = 4;
constexpr double least_text_width = 280;
constexpr double least_upright_height = 140;  // For a colour bar or a label.

struct Margins {
  double left, top, right, bottom;
};

struct Request {
  Panel panel;
  Size data;  // What the picture or the curves take of the body. Labels may make that larger.
  Size body;
  Margins margins;
};

Size pixels_of(const Image& image) {
  const Shape& shape = image.values->shape();
  const Size size{static_cast<double>(shape[1]), static_cast<double>(shape[0])};
  if (!image.is_chart) return size;
  return {std::max(size.width, size.height / thinnest_chart),
          std::max(size.height, size.width / thinnest_chart)};
}

double longer_side(Size size) { return std::max(size.width, size.height); }

double scale_to_fit(Size size, Size room) {
  return std::min(room.width / size.width, room.height / size.height);
}

class Planner {
 public:
  Planner(const Figure& figure, Size limit)
      : figure_(figure),
        limit_(limit),
        scratch_(cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1), cairo_surface_destroy),
        canvas_(scratch_, 1) {
    if (figure.has_one_plot() && !figure.plots[0].series.empty()) {
      fixed_page_ = {std::clamp(limit.width, smallest_curves_page.width, curves_page.width),
                     std::clamp(limit.height, smallest_curves_page.height, curves_page.height)};
    }
  }

  Page plan() {
    page_.zoom = choose_zoom();
    std::vector<Request> requests;
    for (const Plot& plot : figure_.plots)
      if (!plot.is_empty()) requests.push_back(request(plot));
    align_margins(requests);

    Size grid{figure_.title.empty() ? 0 : least_text_width, 0};
    for (const auto& [panel, data, body, margins] : requests) {
      grid.width = std::max(grid.width,
                            std::ceil(body.width + margins.left + margins.right) / panel.plot->place.width);
      grid.height = std::max(
          grid.height, std::ceil(body.height + margins.top + margins.bottom) / panel.plot->place.height);
    }
    grid = fixed_page_.value_or(Size{std::round(grid.width), std::round(grid.height)});
    page_.title = {figure_.title, figure_title_type, grid.width - 2 * gap};
    const double heading = room_for(page_.title);
    if (fixed_page_) grid.height -= heading;
    page_.size = {grid.width, grid.height + heading};

    for (const Request& request : requests) {
      const Box& share = request.panel.plot->place;
      page_.panels.push_back(place(request, {share.left * grid.width, heading + share.top * grid.height,
                                             share.width * grid.width, share.height * grid.height}));
    }
    return page_;
  }

 private:
  // The most that a panel's data may take, in points.
  Size room_of(const Plot& plot) const {
    const Size page = fixed_page_.value_or(Size{limit_.width / page_.zoom, limit_.height / page_.zoom});
    Size room{page.width * plot.place.width - usual_margins.width -
                  (plot.has_colour_bar() ? usual_margins.width / 2 : 0),
              page.height * plot.place.height - usual_margins.height};
    if (!figure_.has_one_plot()) {
      Size cell{1, 1};
      for (const Plot& other : figure_.plots)
        cell = {std::min(cell.width, other.place.width), std::min(cell.height, other.place.height)};
      const double side =
          std::clamp(grid_side * std::min(cell.width, cell.height), smallest_panel, largest_panel);
      const double curves_width =
          plot.image ? 0 : (curves_page.width - usual_margins.width) * plot.place.width;
      room.width = std::min(room.width, std::max(side * plot.place.width / cell.width, curves_width));
      room.height =
          std::min(room.height, side * plot.place.height / cell.height / (plot.image ? 1 : curves_aspect));
    }
    return {std::max(room.width, smallest_panel), std::max(room.height, smallest_panel)};
  }

  // A lone picture keeps each of its pixels. A grid is drawn twice as finely if its pictures would lose some.
  int choose_zoom() const {
    if (fixed_page_) return 1;
    double zoom = 1;
    for (const Plot& plot : figure_.plots) {
      if (!plot.image) continue;
      const Size pixels = pixels_of(*plot.image);
      const double fit = scale_to_fit(pixels, room_of(plot));
      if (figure_.has_one_plot()) {
        zoom = std::ceil(longer_side(pixels) * std::min(fit, 1.0) / unzoomed_side);
        if (plot.image->is_chart) zoom = std::min(zoom, 2.0);
      } else if (fit < 0.999 && std::min(limit_.width, limit_.height) > 4 * grid_side) {
        zoom = 2;
      }
    }
    return std::max(1, static_cast<int>(zoom));
  }

  // In whole pixels.
  Size scaled(Size size, double scale) const {
    const auto side = [&](double length) {
      return std::max(1.0, std::round(length * scale * page_.zoom)) / page_.zoom;
    };
    return {side(size.width), side(size.height)};
  }

  Size wanted_size(const Plot& plot) const {
    const Size room = room_of(plot);
    if (!plot.image) return room;
    const Size pixels = pixels_of(*plot.image);
    double scale = scale_to_fit(pixels, room);
    if (figure_.has_one_plot() && !fixed_page_) {
      const double whole_factor = std::max(1.0, std::floor(enlarged_side / longer_side(pixels)));
      scale = std::min({scale, whole_factor / page_.zoom, unzoomed_side / longer_side(pixels)});
    }
    return scaled(pixels, scale);
  }

  double room_for(const Text& text) { return text.words.empty() ? 0 : canvas_.measure(text).height + gap; }

  // With fewer ticks if their labels are long.
  Axis level_axis(const Plot& plot, double width) {
    const Axis usual = horizontal_axis(plot, static_cast<int>(width / tick_spacing.width));
    const double spacing = std::max(tick_spacing.width, tick_labels_width(canvas_, usual) + gap);
    return horizontal_axis(plot, static_cast<int>(width / spacing));
  }

  Request request(const Plot& plot) {
    const Size data = wanted_size(plot);
    Size body = data;
    if (!(plot.title + plot.x_label).empty())
      body.width = std::max(body.width, std::min(least_text_width, room_of(plot).width));
    if (plot.has_colour_bar() || !plot.y_label.empty())
      body.height = std::max(body.height, std::min(least_upright_height, room_of(plot).height));

    Panel panel{
        .plot = &plot,
        .title = {plot.title, figure_.has_one_plot() ? title_type : panel_title_type, body.width + 2 * gap},
        .x_label = {plot.x_label, label_type, body.width},
        .y_label = {plot.y_label, label_type, body.height}};
    if (plot.has_axes()) {
      panel.x = level_axis(plot, data.width);
      panel.y = vertical_axis(plot, static_cast<int>(data.height / tick_spacing.height));
    }
    double right = std::max(0.0, tick_labels_width(canvas_, panel.x) / 2 - gap);
    if (plot.has_colour_bar()) {
      panel.colours = colour_axis(plot, static_cast<int>(body.height / bar_tick_spacing));
      panel.bar_label = {*plot.colour_bar, label_type, body.height};
      right = 2 * gap + bar_width + tick_labels_width(canvas_, panel.colours) + room_for(panel.bar_label);
    }
    const Margins margins{2 * gap + tick_labels_width(canvas_, panel.y) + room_for(panel.y_label),
                          2 * gap + room_for(panel.title), 2 * gap + std::ceil(right),
                          2 * gap + tick_labels_height(panel.x) + room_for(panel.x_label)};
    return {panel, data, body, margins};
  }

  static void align_margins(std::vector<Request>& requests) {
    for (Request& one : requests) {
      for (const Request& other : requests) {
        const auto align = [&](double Margins::*side, auto edge) {
          if (std::abs(std::invoke(edge, one.panel.plot->place) -
                       std::invoke(edge, other.panel.plot->place)) < 1e-9)
            one.margins.*side = std::max(one.margins.*side, other.margins.*side);
        };
        align(&Margins::left, &Box::left);
        align(&Margins::top, &Box::top);
        align(&Margins::right, &Box::right);
        align(&Margins::bottom, &Box::bottom);
      }
    }
  }

  Panel place(const Request& request, const Box& share) {
    auto [panel, data, body, margins] = request;
    const Size room{std::max(1.0, share.width - margins.left - margins.right),
                    std::max(1.0, share.height - margins.top - margins.bottom)};
    if (!panel.plot->image) {
      data = {std::floor(room.width), std::floor(room.height)};
    } else if (fixed_page_) {
      data = scaled(data, scale_to_fit(data, room));
    }
    const auto centred_top = [&](double height) {
      return std::round(share.top + margins.top + (room.height - height) / 2);
    };
    panel.area = {std::round(share.left + margins.left + (room.width - data.width) / 2),
                  centred_top(data.height), data.width, data.height};
    const double bar_height = std::floor(fixed_page_ ? data.height : body.height);
    panel.bar = {std::round(panel.area.right() + 2 * gap), centred_top(bar_height), bar_width, bar_height};
    if (panel.plot->has_axes() && data.width > request.data.width)
      panel.x = level_axis(*panel.plot, data.width);
    return panel;
  }

  const Figure& figure_;
  Size limit_;
  std::optional<Size> fixed_page_;  // That of a lone plot of curves.
  Surface scratch_;
  Canvas canvas_;  // To measure text.
  Page page_{};
};

}  // namespace

Page lay_out(const Figure& figure, Size limit) { return Planner(figure, limit).plan(); }

// Raised digits are tiny, so a power of ten takes larger type.
Text tick_text(const Axis::Tick& tick) { return {tick.label, tick.is_power ? label_type : small_type}; }

double tick_labels_width(Canvas& canvas, const Axis& axis) {
  double width = 0;
  for (const Axis::Tick& tick : axis.ticks)
    width = std::max(width, gap + canvas.measure(tick_text(tick)).width);
  return width;
}

double tick_labels_height(const Axis& axis) { return axis.ticks.empty() ? 0 : gap + small_type; }

}  // namespace qc
