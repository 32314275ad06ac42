// Where the parts of a figure go on its page.
#pragma once

#include "runtime/graphics/axis.h"
#include "runtime/graphics/plugin/canvas.h"

namespace qc {

inline constexpr double small_type = 13;
inline constexpr double gap = 8;

struct Panel {
  const Plot* plot;
  Box area;  // Inside the axes.
  Box bar;
  Axis x, y, colours;  // Without ticks if they are not shown.
  Text title, x_label, y_label, bar_label;
};

struct Page {
  Size size;     // In points.
  int zoom = 1;  // Pixels to a point. With it, lettering keeps up with a large picture.
  Text title;
  std::vector<Panel> panels;

  int rows() const { return static_cast<int>(size.height) * zoom; }
  int columns() const { return static_cast<int>(size.width) * zoom; }
};

Page lay_out(const Figure& figure, Size limit);

Text tick_text(const Axis::Tick& tick);
// The room that ticks and their labels take beside an upright axis, and below a level one.
double tick_labels_width(Canvas& canvas, const Axis& axis);
double tick_labels_height(const Axis& axis);

}  // namespace qc
