// Keeps the time to compile in proportion to the source: the longer a body, the fewer copies are made of it,
// and the less LLVM does to them.
#pragma once

#include "compiler/schedule/cpu/schedule.h"

namespace qc::schedule::cpu {

// Whether it may have the optional passes, vectors, and a second copy for the interior. `kernel` is not flat.
bool affords_tiles(const ir::Kernel& kernel);

// The lanes outside the interior, which has `lanes`. `kernel` is not flat.
int choose_border_lanes(const ir::Kernel& kernel, int lanes, const Target& target);

bool affords_optimising(const ir::Kernel& scheduled);

}  // namespace qc::schedule::cpu
