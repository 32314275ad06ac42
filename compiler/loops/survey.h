// The launch that goes ahead of a planned nest, to fill the tables that free its iterations.
#pragma once

#include "compiler/loops/nest.h"

namespace qc::loops {

// It has the parameters and tables of parallelise(), and writes nothing else. For scans, each position notes
// what its run contributes. For a tabulated loop, each notes what that loop carries into each of its
// iterations, in one iteration of the nest.
//
// A running sum of floats must round as it does in order. So its total is NaN unless it only counts up by
// whole numbers, which is exact for as long as the type holds them all.
ir::Kernel survey(const ir::Kernel& kernel, const Verdict& verdict);

}  // namespace qc::loops
