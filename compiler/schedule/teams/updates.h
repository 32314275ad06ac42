// Follows what one round of a loop does to a value that it carries.
#pragma once

#include "compiler/analysis/outline.h"

namespace qc::teams {

// The one operator by which a round updates the loop's i-th value, if what it combines it with, and whether
// it does, do not depend on the value. A Sub counts as an Add.
std::optional<ir::Op> sole_update(const analysis::Outline& outline, const ir::Inst& loop, size_t i);

// What a round adds to such a value: any round, or one in which the instruction `given` runs.
ir::Interval gain(const analysis::Outline& outline, const ir::Inst& loop, size_t i,
                  const ir::Inst* given = nullptr);

}  // namespace qc::teams
