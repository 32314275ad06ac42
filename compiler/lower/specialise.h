#pragma once

#include "compiler/lower/host.h"

namespace qc::lower {

// Pins the parameters whose values would make the code much better and seldom change: channel counts, the
// extents of masks and histograms, and the bounds of short inner loops. Image sizes stay free.
void pin_small_parameters(Lowered& lowered);

// The kernel with every pinned parameter replaced by its value.
ir::Kernel specialise(const ir::Kernel& kernel, std::span<const ParamSource> sources);

}  // namespace qc::lower
