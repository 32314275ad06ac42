// The schedules worth trying for a kernel on a GPU.
#pragma once

#include <compare>

#include "compiler/schedule/gpu/plan.h"
#include "compiler/transform/passes.h"

namespace qc::gpu {

// Each member is also a key of --schedule.
struct Choice {
  // Without it, threads simply take the positions in row-major order, and the code is the quickest to
  // compile. With it, channels are folded, the interior is split off, and small arrays move onto the chip.
  int fast = 0;
  int flat = 1;     // Ignore the grid's rows, which are too short to fill a warp.
  int width = 128;  // A group's threads along a row...
  int height = 1;   // ...and down the rows.
  int columns = 1;  // A thread's positions along a row...
  int rows = 1;     // ...and down the rows.
  int unroll = 0;   // The most instructions that a loop may unroll to.
  int border = 0;   // At the border, too, a thread runs its positions together.
  int vectors = 0;  // 1: arrays are aligned for vector accesses. 2: so is each of their rows.
  int waves = 8;    // Groups for each compute unit if there are outputs; 0 is a group for each tile.
  int halves = 0;  // 1: a large histogram of counts gets counters of 16 bits. 2: runs are not added up first.
  int stage = 0;   // If not 0, a group loads so many rounds at once of what its rows or columns share.
  int team = 0;    // If not 0, so many threads run each position, and share the rounds of its loops...
  int depth = 1;   // ...each taking so many at once.
  // Indices and expressions stand as a person would write them; the device's compiler shares them.
  int readable = 0;

  auto operator<=>(const Choice&) const = default;
  // Asks for less code, if there is less to ask for.
  bool shrink();
  std::string text() const;  // As --schedule takes it.
};

// All that the choice takes from a launch. It is coarse, so that a kernel has few variants.
struct Situation {
  int size_class =
      0;  // The positions number about 4 to this power; 0 where speed does not depend on the schedule.
  bool has_short_rows = false;
  int vectors = 0;
  int team = 0;
  bool carries_much = false;      // The team's loops do; see TeamChooser.
  bool has_staged_loads = false;  // See staging.h.

  auto operator<=>(const Situation&) const = default;
};

// The first is the best guess. There are others only if the launch is worth the time to try them, and if no
// result depends on the choice.
std::vector<Choice> choose(const ir::Kernel& kernel, const Situation& situation, const Limits& limits,
                           const transform::Passes& passes);

// Whether an output is a sum or a product of floats, whose rounding depends on the schedule.
bool rounds_by_order(const ir::Kernel& kernel);

// Whether --schedule sets any member of Choice.
bool is_scheduled_by_hand(const transform::Passes& passes);

}  // namespace qc::gpu
