// Brings the many ways to write a loop to one: a nest of For loops whose bounds all positions share.
#pragma once

#include "compiler/analysis/counted.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"

namespace qc::transform {

// Makes a For of each While that only counts, and of a short one over an array that may also end sooner.
ir::Kernel count_loops(const ir::Kernel& kernel);
ir::Values emit_counted(ir::Rewriter& r, const ir::WhileOp& loop, const analysis::CountedWhile& counted);

// Computes an int that each round of a For raises by a constant, as in `tap += 1`, from the loop's counter.
ir::Kernel close_counters(const ir::Kernel& kernel);

// Makes a nest of a loop that takes its counter apart:
//   for t = 0..48; k = int(t/7); l = mod(t,7)      becomes      for k = 0..6; for l = 0..6
ir::Kernel nest_flat_loops(const ir::Kernel& kernel);

// Makes a loop that slides with the position count from 0, and one that is cut short at an edge test instead:
//   for i = max(p-3,0)..min(p+3,n-1)      becomes      for k = 0..6; i = p-3+k; if max(p-3,0) <= i && ...
ir::Kernel normalise_loops(const ir::Kernel& kernel);

// Whether the bounds of a loop share a term, as p-r..p+r do.
bool slides(const ir::Kernel& kernel, ir::Value first, ir::Value last);
// Emits the loop over 0..last-first, which must not wrap.
ir::Values emit_from_zero(ir::Rewriter& r, const ir::ForOp& loop);

}  // namespace qc::transform
