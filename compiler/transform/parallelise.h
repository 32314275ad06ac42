// Turns a lowered host loop into the kernel that a plan describes.
#pragma once

#include "compiler/analysis/nest.h"

namespace qc::transform {

// Without axes, the result is ordered and has the outputs of `kernel`.
//
// With axes, each position runs one iteration of each, and parameters for the extents of `grid` are appended.
// The outputs then give the values that the nest carries, in their order: for a Reduction or a Best, all that
// the iterations contribute; for a Last or a Winner, 32 bits each, as the low half of an I64 that is still
// its least value if no iteration assigned it. A Best adds two parameters: the value to beat, and whether to
// report the Winners. The first launch finds the extreme, and in a second only the winners can reach it.
ir::Kernel parallelise(const ir::Kernel& kernel, const analysis::Plan& plan, const Shape& grid);

}  // namespace qc::transform
