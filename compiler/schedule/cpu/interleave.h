#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// Strided vector stores that together fill a run of memory, such as the channels of some pixels, become
// shuffles and consecutive stores.
ir::Kernel interleave_stores(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
