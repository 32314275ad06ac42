// Ties code to the few numbers of a launch that make it much better and seldom change.
#pragma once

#include "compiler/lower/host.h"

namespace qc::lower {

// Pins channel counts, the extents of masks and histograms, and the bounds of short loops and of windows.
// Image sizes stay free. An int that is compared with a position gets a range, which tells a margin from a
// size, and so does the length of a table.
void fit_to_launch(Lowered& lowered);

// Pins less, since code that is compiled ahead has no other version to fall back on: up to 4 channels, masks
// and histograms, and the bounds of short `for` loops.
void pin_for_export(Lowered& lowered);

// For the general version of a kernel: only up to 4 channels, which could otherwise not be folded into rows.
void pin_channels(Lowered& lowered);

// The kernel with every pinned parameter replaced by its value.
ir::Kernel specialise(const ir::Kernel& kernel, std::span<const ParamSource> sources);

}  // namespace qc::lower
