// Figures as escape sequences.
#pragma once

#include <optional>
#include <string>

#include "runtime/graphics/plot.h"

namespace qc {

struct Terminal {
  enum class Protocol { Kitty, Iterm2, Sixel, Blocks };

  Protocol protocol;
  int lines, columns;
  int height, width;  // In pixels.
};

// The terminal on stdout, if there is one that can draw. QC_GRAPHICS overrides what the environment suggests.
// The terminal is not asked, since waiting for its answer would block and swallow what the user typed ahead.
std::optional<Terminal> find_terminal();

// Scaled to fit. The text ends with a line break.
std::string draw_figure(const Terminal& terminal, const Figure& figure);

}  // namespace qc
