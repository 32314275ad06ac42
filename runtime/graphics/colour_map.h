#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace qc {

struct Colour {
  uint8_t red, green, blue;
};

// From parts in 0..1, which are clipped.
Colour colour_of(double red, double green, double blue);
// `hue` is in turns from red.
Colour colour_of_hue(double hue, double saturation = 1, double value = 1);

// From the least value to the greatest.
using ColourMap = std::vector<Colour>;

// `count` even steps from one end to the other. Throws an Error that lists the names.
ColourMap named_colour_map(const std::string& name, int64_t count = 256);

// Each colour has an equal share of 0..1, and those at the ends also take what lies beyond.
Colour colour_at(const ColourMap& map, double position);

}  // namespace qc
