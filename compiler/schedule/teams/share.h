// Shares the rounds of a position's loops among a team: the lanes of a vector, or some threads of a GPU.
#pragma once

#include "compiler/schedule/teams/shared_loop.h"

namespace qc::teams {

struct Team {
  int width = 1;  // A power of two.
  int depth = 1;  // How many rounds each member takes at once, so that their loads overlap.
};

// Each of `loops` becomes a Lanes. The rest of the kernel still says what the position does once.
ir::Kernel share_loops(const analysis::Outline& outline, std::span<const SharedLoop> loops, Team team);

}  // namespace qc::teams
