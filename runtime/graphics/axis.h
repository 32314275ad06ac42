#pragma once

#include <string>
#include <vector>

#include "runtime/graphics/plot.h"

namespace qc {

struct Axis {
  struct Tick {
    double value;
    std::string label;
  };

  double start, end;  // At the left or bottom, and at the right or top.
  std::vector<Tick> ticks;

  // 0 at the start and 1 at the end. Halves cannot overflow.
  double position(double value) const { return (value / 2 - start / 2) / (end / 2 - start / 2); }
};

// They span the data with a margin, or the picture, and have up to `max_ticks` ticks at round numbers.
Axis horizontal_axis(const Plot& plot, int max_ticks);
Axis vertical_axis(const Plot& plot, int max_ticks);

}  // namespace qc
