// The launch that goes ahead of a planned nest, to fill the tables that free its iterations.
#pragma once

#include "compiler/loops/nest.h"

namespace qc::loops {

// It has the parameters and tables of parallelise(), and writes nothing else. For scans, each position notes
// what its run contributes. For a tabulated loop, each notes what that loop carries into each of its
// iterations, in one iteration of the nest.
ir::Kernel survey(const ir::Kernel& kernel, const Verdict& verdict);

// A survey scales the terms of a sum of floats up by this. If its totals are still finite, no order of adding
// neighbouring terms can overflow.
constexpr double survey_scale = 0x1p24;

}  // namespace qc::loops
