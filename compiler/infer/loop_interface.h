// Gives the kernel of a parallel nest the parameters, the grid and the results that a host other than qc
// needs.
#pragma once

#include "compiler/infer/static_host.h"
#include "compiler/loops/nest.h"
#include "compiler/lower/loop.h"

namespace qc::lower {

// A loop as it was judged.
struct Nest {
  ir::Kernel kernel;
  std::vector<ParamSource> sources;  // The kernel has the values of those that are pinned.
  loops::Verdict verdict;
};

// With `finds_place`, the kernel takes the extreme of a search, and gives what is assigned along with it.
StaticKernel with_interface(Nest& nest, const LoweredLoop& loop, const ast::Function& function,
                            bool finds_place);

}  // namespace qc::lower
