// Whether the rounds of a loop keep to elements of their own.
#pragma once

#include "compiler/ir/rewriter.h"
#include "compiler/schedule/teams/shared_loop.h"

namespace qc::teams {

// Fills in the gaps, for a loop whose variables are known. False if two rounds may meet in any case.
bool find_gaps(const analysis::Outline& outline, SharedLoop& shared);

// Emits the test of the gaps, before the loop. `span` is its last counter less its first, as a U32.
ir::Value are_apart(ir::Rewriter& r, const SharedLoop& shared, ir::Value span);

}  // namespace qc::teams
