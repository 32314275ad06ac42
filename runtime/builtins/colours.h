// Colour maps as values, and labels in colour. Their rows are in the table of figures.cpp.
#pragma once

#include "runtime/builtins/tables.h"
#include "runtime/graphics/colour_map.h"

namespace qc {

// Argument `i`, as an image of 1 to 4 channels with two or three dimensions.
ArrayPtr image_argument(const Call& call, int i);
// Argument `i`: a name, or a colour in each row.
ColourMap colour_map_argument(const Call& call, int i);
// A row in 0..1 for each colour.
ArrayPtr colour_matrix(const ColourMap& map, Type type);

Results label2rgb(const Call& call);
Results labeloverlay(const Call& call);

}  // namespace qc
