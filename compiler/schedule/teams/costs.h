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
  bool walks = false;             // There each lane walks along elements of its own.
  std::vector<SharedLoop> loops;  // Those that a team would share.
};

struct Machine {
  int lanes;
  // For each lane, of an access whose lanes lie apart. Walking along many rows at once also defeats the
  // cache.
  double gather_cost;
  double row_gather_cost;
  bool gathers_wrapped;  // Whether an index that may wrap makes an access one of those.

  static Machine cpu(int lanes) { return {lanes, 3.5, 12, true}; }
  static Machine gpu() { return {32, 0.5, 1, false}; }
};

// The kernel is not flat.
Costs weigh(const analysis::Outline& outline, const Machine& machine);

// The kernel with the loops shared that repay it.
ir::Kernel share_loops(const ir::Kernel& kernel, const Machine& machine, Team team);

}  // namespace qc::teams
