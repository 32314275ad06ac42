#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Teams.
// A loop that is known to have fewer rounds is not shared.
inline constexpr Threshold shared_rounds{24, 3};
// In percent: what sharing may cost, of the cost without it.
inline constexpr Threshold team_cost{80, 400};
// With fewer positions for each of its compute units, a GPU has threads to spare for teams.
inline constexpr Threshold positions_to_fill_a_unit{128, 8};
// From so many rounds on, a loop has work for a whole group.
inline constexpr Threshold rounds_for_a_group{2048, 32};

}  // namespace qc::threshold
