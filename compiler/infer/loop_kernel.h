// The kernel that does a lowered host loop for any sizes.
#pragma once

#include "compiler/infer/static_host.h"
#include "compiler/lower/loop.h"

namespace qc::lower {

// For a loop of `function` that has been through settle_inputs(). Throws an Error that says why, if there is
// none. A search has a second, which finds where the extreme lies.
std::vector<StaticKernel> parallel_kernels(LoweredLoop& loop, const ast::Function& function);

}  // namespace qc::lower
