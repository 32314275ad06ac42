// The marks of a plot, drawn with Cairo. Coordinates are pixels from the top left.
#pragma once

#include <cairo.h>

#include <span>

#include "runtime/graphics/plot.h"

namespace qc {

struct Point {
  double x, y;
};

struct Box {
  double left, top, width, height;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  bool contains(Point p) const { return p.x >= left && p.x <= right() && p.y >= top && p.y <= bottom(); }
};

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

void check(cairo_status_t status);

class Canvas {
 public:
  // `pen` scales lines and markers.
  Canvas(const Surface& surface, double pen)
      : cairo_(cairo_create(surface.get()), cairo_destroy), pen_(pen) {}

  void fill(const Box& box, Colour colour, double opacity = 1);
  void outline(const Box& box, Colour colour);
  void rule(Point from, Point to, Colour colour);
  void picture(Array& picture, const Box& box);
  // A point that is not finite breaks the line.
  void series(std::span<const Point> points, const Style& style, Colour colour, const Box& clip);

  // Centred on `at` vertically. `anchor` is 0 when `at` is its start and 1 when it is its end.
  void text(const std::string& text, Point at, double anchor, double size, bool upwards = false);
  double text_width(const std::string& text, double size);

  void finish() { check(cairo_status(cairo_.get())); }

 private:
  void use(Colour colour, double opacity = 1);
  void line(std::span<const Point> points, Line line);
  void marker(Point at, char shape);

  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> cairo_;
  double pen_;
};

}  // namespace qc
