#include "runtime/graphics/plugin/canvas.h"

#include <dlfcn.h>
#include <fontconfig/fontconfig.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <mutex>
#include <numbers>
#include <set>

#include "compiler/support/error.h"
#include "runtime/graphics/picture.h"
#include "runtime/io/samples.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

constexpr Colour ink{34, 34, 34};
constexpr double line_width = 1.6;
constexpr double marker_radius = 3.5;
constexpr int points_a_stroke = 256;  // Cairo's time grows with the square of a path's crossings.
constexpr int max_text_lines = 5;
constexpr double line_spacing = 1.25;  // In sizes of the font, at most.

bool is_finite(Point point) { return std::isfinite(point.x) && std::isfinite(point.y); }

// Of the points that follow each other in a sliver of a pixel's width, only the ends and the extremes show.
std::vector<Point> thinned(std::span<const Point> points) {
  constexpr double sliver = 0.25;
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(first + 1, points.end(), [&](Point p) {
      return !is_finite(*first) || !is_finite(p) || std::abs(p.x - first->x) > sliver;
    });
    if (end - first > 4) {
      const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::y);
      kept.insert(kept.end(), {*first, *std::min(low, high), *std::max(low, high), end[-1]});
    } else {
      kept.insert(kept.end(), first, end);
    }
    first = end;
  }
  return kept;
}

std::vector<double> dashes(Line line) {
  switch (line) {
    case Line::Dashed: return {6, 5};
    case Line::Dotted: return {0.1, 4};
    case Line::DashDot: return {7, 4, 0.1, 4};
    default: return {};
  }
}

// A package that carries Fontconfig also carries a font, for a machine that has none. Such a machine has no
// configuration either, of which Fontconfig would complain if it were left to set itself up.
void add_carried_font() {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&add_carried_font), &plugin);
  const auto font = std::filesystem::path(plugin.dli_fname).parent_path() / "carried/DejaVuSans.ttf";
  if (!std::filesystem::exists(font)) return;
  const std::unique_ptr<FcConfig, decltype(&FcConfigDestroy)> config(FcConfigCreate(), FcConfigDestroy);
  FcConfigParseAndLoad(config.get(), nullptr, /*complain=*/FcFalse);
  FcConfigSetCurrent(config.get());
  FcConfigAppFontAddFile(config.get(), reinterpret_cast<const FcChar8*>(font.c_str()));
}

// Pango refuses what is not UTF-8, and the strings of old scripts are Latin-1.
std::string as_utf8(const std::string& text) {
  try {
    return recode(text, "UTF-8", "UTF-8");
  } catch (const Error&) {
    return recode(text, "LATIN1", "UTF-8");
  }
}

}  // namespace

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS) fail("cannot draw the plot: {}", cairo_status_to_string(status));
}

Canvas::Canvas(const Surface& surface, int zoom, double pen)
    : cairo_(cairo_create(surface.get()), cairo_destroy),
      lettering_(nullptr, g_object_unref),
      zoom_(zoom),
      pen_(pen) {
  cairo_scale(cairo_.get(), zoom, zoom);
}

void Canvas::use(Colour colour, double opacity) {
  cairo_set_source_rgba(cairo_.get(), colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0, opacity);
}

void Canvas::fill(const Box& box, Colour colour, double opacity) {
  use(colour, opacity);
  cairo_rectangle(cairo_.get(), box.left, box.top, box.width, box.height);
  cairo_fill(cairo_.get());
}

void Canvas::outline(const Box& box, Colour colour) {
  for (const double y : {box.top, box.bottom()}) rule({box.left, y}, {box.right(), y}, colour);
  for (const double x : {box.left, box.right()}) rule({x, box.top}, {x, box.bottom()}, colour);
}

// Level or upright, and on whole pixels so that it is sharp.
void Canvas::rule(Point from, Point to, Colour colour) {
  const Point corner{std::floor(from.x), std::floor(from.y)};
  fill({corner.x, corner.y, std::floor(to.x) - corner.x + 1, std::floor(to.y) - corner.y + 1}, colour);
}

void Canvas::picture(Array& picture, const Box& box) {
  const int rows = std::max(1, static_cast<int>(std::lround(box.height * zoom_)));
  const int columns = std::max(1, static_cast<int>(std::lround(box.width * zoom_)));
  const ArrayPtr rgb = resample_to_rgb(picture, rows, columns);
  const Surface image(cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows), cairo_surface_destroy);
  check(cairo_surface_status(image.get()));
  uint8_t* target = cairo_image_surface_get_data(image.get());
  const uint8_t* source = samples<uint8_t>(*rgb).data();
  for (int at = 0; at < rows * columns; ++at)
    std::reverse_copy(source + 3 * at, source + 3 * at + 3, target + 4 * at);
  cairo_surface_mark_dirty(image.get());

  cairo_t* cairo = cairo_.get();
  cairo_save(cairo);
  cairo_translate(cairo, box.left, box.top);
  cairo_scale(cairo, 1.0 / zoom_, 1.0 / zoom_);
  cairo_set_source_surface(cairo, image.get(), 0, 0);
  cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
  cairo_paint(cairo);
  cairo_restore(cairo);
}

void Canvas::line(std::span<const Point> points, Line line) {
  cairo_t* cairo = cairo_.get();
  const std::vector<double> pattern = dashes(line);
  double length = 0;  // Keeps the dashes in step from one stroke to the next.
  cairo_set_dash(cairo, pattern.data(), static_cast<int>(pattern.size()), length);
  for (size_t i = 0; i < points.size(); ++i) {
    const Point point = points[i];
    if (!is_finite(point)) {
      cairo_new_sub_path(cairo);
      continue;
    }
    if (i == 0 || !is_finite(points[i - 1])) {
      cairo_move_to(cairo, point.x, point.y);  // With the line to itself, a lone point shows as a dot.
    } else {
      length += std::hypot(point.x - points[i - 1].x, point.y - points[i - 1].y);
    }
    cairo_line_to(cairo, point.x, point.y);
    if ((i + 1) % points_a_stroke != 0) continue;
    cairo_stroke(cairo);
    cairo_set_dash(cairo, pattern.data(), static_cast<int>(pattern.size()), length);
    cairo_move_to(cairo, point.x, point.y);
  }
  cairo_stroke(cairo);
  cairo_set_dash(cairo, nullptr, 0, 0);
}

void Canvas::marker(Point at, char shape) {
  cairo_t* cairo = cairo_.get();
  const double radius = marker_radius * pen_ * pen_;
  const auto path = [&](std::initializer_list<Point> corners) {
    cairo_new_sub_path(cairo);
    for (const Point corner : corners)
      cairo_line_to(cairo, at.x + radius * corner.x, at.y + radius * corner.y);
    if (corners.size() > 2) cairo_close_path(cairo);
  };
  if (shape == '.' || shape == 'o')
    cairo_arc(cairo, at.x, at.y, shape == '.' ? radius / 4 : radius, 0, 2 * std::numbers::pi);
  if (shape == '+' || shape == '*') {
    path({{-1.2, 0}, {1.2, 0}});
    path({{0, -1.2}, {0, 1.2}});
  }
  if (shape == 'x' || shape == '*') {
    path({{-0.9, -0.9}, {0.9, 0.9}});
    path({{-0.9, 0.9}, {0.9, -0.9}});
  }
  if (shape == 's') path({{-1, -1}, {1, -1}, {1, 1}, {-1, 1}});
  if (shape == 'd') path({{0, -1.3}, {1, 0}, {0, 1.3}, {-1, 0}});
  if (shape == '^') path({{0, -1.2}, {1.1, 0.8}, {-1.1, 0.8}});
  if (shape == 'v') path({{0, 1.2}, {1.1, -0.8}, {-1.1, -0.8}});
  cairo_stroke(cairo);
}

void Canvas::series(std::span<const Point> points, const Style& style, Colour colour, const Box& clip) {
  cairo_t* cairo = cairo_.get();
  cairo_save(cairo);
  cairo_rectangle(cairo, clip.left, clip.top, clip.width, clip.height);
  cairo_clip(cairo);
  use(colour);
  cairo_set_line_width(cairo, line_width * pen_);
  cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  if (style.line != Line::None) line(thinned(points), style.line);
  std::set<std::pair<int, int>> marked;  // One marker a pixel is enough.
  for (const Point point : style.marker ? points : points.first(0)) {
    if (contains(clip, point) && marked.emplace(point.x, point.y).second) marker(point, style.marker);
  }
  cairo_restore(cairo);
}

void Canvas::set_text(const Text& text) {
  if (!lettering_) {
    static std::once_flag has_font;
    std::call_once(has_font, add_carried_font);
    lettering_.reset(pango_cairo_create_layout(cairo_.get()));
    // Text then measures the same on any surface, and has no fringes meant for one kind of screen.
    cairo_font_options_t* options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    PangoContext* context = pango_layout_get_context(lettering_.get());
    pango_cairo_context_set_font_options(context, options);
    pango_context_set_round_glyph_positions(context, false);
    cairo_font_options_destroy(options);
  }
  PangoLayout* layout = lettering_.get();
  PangoFontDescription* font = pango_font_description_from_string("sans-serif");
  pango_font_description_set_absolute_size(font, text.size * PANGO_SCALE);
  pango_layout_set_font_description(layout, font);
  pango_font_description_free(font);
  pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
  pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_width(layout, text.width > 0 ? pango_units_from_double(text.width) : -1);
  pango_layout_set_height(layout, pango_units_from_double(max_text_lines * line_spacing * text.size));
  pango_layout_set_text(layout, as_utf8(text.words).c_str(), -1);
}

Size Canvas::measure(const Text& text) {
  if (text.words.empty()) return {0, 0};
  set_text(text);
  PangoRectangle box;
  pango_layout_get_pixel_extents(lettering_.get(), nullptr, &box);
  return {static_cast<double>(box.width), static_cast<double>(box.height)};
}

void Canvas::text(const Text& text, Point at, Point anchor, bool upwards) {
  if (text.words.empty()) return;
  set_text(text);
  PangoRectangle box;
  pango_layout_get_pixel_extents(lettering_.get(), nullptr, &box);
  cairo_t* cairo = cairo_.get();
  cairo_save(cairo);
  use(ink);
  cairo_translate(cairo, at.x, at.y);
  if (upwards) cairo_rotate(cairo, -std::numbers::pi / 2);
  cairo_move_to(cairo, -box.x - anchor.x * box.width, -box.y - anchor.y * box.height);
  pango_cairo_show_layout(cairo, lettering_.get());
  cairo_new_path(cairo);
  cairo_restore(cairo);
}

}  // namespace qc
