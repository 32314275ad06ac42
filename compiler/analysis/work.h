// Roughly how many instructions code executes, in one launch whose values `bounds` knows.
#pragma once

#include "compiler/analysis/bounds.h"

namespace qc::analysis {

bool has_known_trips(Bounds& bounds, const ir::Inst& loop);
// The usual number of rounds of a For or While, or a guess.
double usual_trips(Bounds& bounds, const ir::Inst& loop);

double work_of(Bounds& bounds, const ir::Inst& inst);
double work_of(Bounds& bounds, const ir::Block& block);

}  // namespace qc::analysis
