// The marks of a plot, drawn with Cairo. Coordinates are points from the top left, and a point is a whole
// number of pixels.
#pragma once

#include <pango/pangocairo.h>

#include <span>

#include "runtime/graphics/plot.h"

namespace qc {

struct Point {
  double x, y;
};

inline bool contains(const Box& box, Point p) {
  return p.x >= box.left && p.x <= box.right() && p.y >= box.top && p.y <= box.bottom();
}

// Text that is wider than `width` is wrapped into centred lines, and cut short after a few.
struct Text {
  std::string words;
  double size;
  double width = 0;  // No limit.
};

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

void check(cairo_status_t status);

class Canvas {
 public:
  // A point is `zoom` pixels. `pen` scales lines and markers.
  Canvas(const Surface& surface, int zoom, double pen = 1);

  void fill(const Box& box, Colour colour, double opacity = 1);
  void outline(const Box& box, Colour colour);
  void rule(Point from, Point to, Colour colour);
  void picture(Array& picture, const Box& box);
  // A point that is not finite breaks the line.
  void series(std::span<const Point> points, const Style& style, Colour colour, const Box& clip);

  // `anchor` says where `at` lies in the text's own box: {0, 0} is its top left and {1, 1} its bottom right.
  void text(const Text& text, Point at, Point anchor, bool upwards = false);
  // Nothing for empty text.
  Size measure(const Text& text);

  void finish() { check(cairo_status(cairo_.get())); }

 private:
  void set_text(const Text& text);
  void use(Colour colour, double opacity = 1);
  void line(std::span<const Point> points, Line line);
  void marker(Point at, char shape);

  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> cairo_;
  std::unique_ptr<PangoLayout, decltype(&g_object_unref)> lettering_;
  int zoom_;
  double pen_;
};

}  // namespace qc
