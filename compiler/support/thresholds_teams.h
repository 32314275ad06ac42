#pragma once

#include "compiler/support/thresholds.h"

namespace qc::threshold {

// Where the items of a run are adjacent, lanes share it, and each adds up only a part.
inline constexpr Threshold adjacent_run_length{4096, 12};

// Teams.
// A loop that is known to have fewer rounds is not shared.
inline constexpr Threshold shared_rounds{24, 3};
// In percent: what sharing may cost, of the cost without it.
inline constexpr Threshold team_cost{80, 400};
// With fewer positions for each of its compute units, a GPU has threads to spare for teams.
inline constexpr Threshold positions_to_fill_a_unit{128, 8};
// From so many rounds on, a loop has work for a whole group.
inline constexpr Threshold rounds_for_a_group{2048, 32};
// A shorter window is no quicker in shared parts than as a whole.
inline constexpr Threshold sliding_rounds{12, 3};
// A group loads so many rounds of a product into shared memory at once.
inline constexpr Threshold staged_rounds{16, 2};
// With fewer rows, a kernel that has a team for each would leave much of a GPU idle.
inline constexpr Threshold joined_rows{512, 3};
inline constexpr Threshold joined_row_bytes{8 << 10, 20};

}  // namespace qc::threshold
