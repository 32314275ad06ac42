// Simplifies a lowered host loop with what the numbers of one launch prove.
#pragma once

#include "compiler/analysis/prover.h"

namespace qc::loops {

// For each instruction in the order of ir::walk: of an access, the dimensions that are inside; of a For,
// whether it always runs; of a While, which count it follows, from 1; of an If around a Fault, the region
// that is never entered, plus 1; of a float's conversion to an integer, whether the float is whole and exact;
// and of the operations behind that float, whether ints would give the same.
using Proofs = std::vector<uint8_t>;

Proofs prove(analysis::Prover& prover);

// A kernel that does the same at each launch with these proofs. It has no checks that were proved; it
// computes whole floats as integers, and counters such as `k += 1` from their loop's own; and it spells
// `h[b] = h[b] + 1` as an update. More may be provable of the result.
ir::Kernel refine(const analysis::Outline& outline, const Proofs& proofs);

}  // namespace qc::loops
