// Weighs the three ways to use lanes: for neighbouring positions, as a team within a position, or not at all.
#pragma once

#include "compiler/schedule/teams/share.h"

namespace qc::teams {

// For one position, in the time of a plain instruction.
struct Costs {
  double alone = 0;
  double side_by_side = 0;
  double as_team = 0;
  bool gathers = false;           // Side by side, some long loop reads or writes apart.
  std::vector<SharedLoop> loops;  // Those that a team would share.
};

// The kernel is not flat.
Costs weigh(const analysis::Outline& outline, int lanes);

// The kernel with the loops shared that repay it.
ir::Kernel share_loops(const ir::Kernel& kernel, Team team);

}  // namespace qc::teams
