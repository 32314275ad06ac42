// Splits the range of a loop around the one iteration that writes what the others read, as row k of a
// Floyd-Warshall step does.
#pragma once

#include "compiler/loops/conflicts.h"

namespace qc::loops {

// Whether the form follows from the counters of the loops around `loop` alone.
bool is_fixed_in(const Prover& prover, const ir::Inst& loop, const ir::Affine& form);

// An iteration of `scope.loop` such that neither those before it conflict with each other, nor those after.
// It is fixed in `head`. `conflicts` are those of the whole range, and become those of the parts.
std::optional<ir::Affine> find_cut(Prover& prover, const ir::Inst& head, ConflictScope scope,
                                   Conflicts& conflicts);

}  // namespace qc::loops
