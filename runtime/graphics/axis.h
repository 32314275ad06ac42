#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "runtime/graphics/plot.h"

namespace qc {

struct Axis {
  struct Tick {
    double value;
    std::string label;  // Empty for a minor tick.
    bool is_power = false;
  };

  Interval ends;  // `low` is at the left or bottom. On a logarithmic axis they are exponents.
  bool is_logarithmic = false;
  std::vector<Tick> ticks;

  // 0 at the left or bottom, and 1 at the other end. Not finite for a value that has no place.
  double position(double value) const { return ends.position(is_logarithmic ? std::log10(value) : value); }
};

// They span the data with a margin, or the picture, and have up to `max_ticks` labels at round numbers.
Axis horizontal_axis(const Plot& plot, int max_ticks);
Axis vertical_axis(const Plot& plot, int max_ticks);
Axis colour_axis(const Plot& plot, int max_ticks);

}  // namespace qc
