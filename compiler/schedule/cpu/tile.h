#pragma once

#include "compiler/schedule/cpu/stopping.h"

namespace qc::schedule::cpu {

enum class LaneUse : uint8_t {
  Positions,  // A lane for each of some neighbours in a row.
  Team,       // The lanes share the rounds of one position's loops.
  None,       // Either way they would gather.
};

// `interior` is not flat.
LaneUse choose_lane_use(const transform::Passes& passes, const ir::Kernel& interior, const Target& target);

// As many positions at once as the registers hold sums for, unless --schedule says otherwise. `interior` is
// flat.
Tile choose_tile(const transform::Passes& passes, const ir::Kernel& interior, LaneUse use, int patch,
                 const Target& target);

// Versions of what one position does.
struct Bodies {
  const transform::Interior& where;
  const ir::Kernel& interior;
  const ir::Kernel& general;
  const ir::Kernel& scout;  // See patches.h.
  bool is_paired = false;  // The interior is as pairs.h makes it, and the tile has an even number of columns.
  Fetcher fetcher = {};
};

// The loops over a box. Whole tiles in the interior run `interior`; the rest runs `general`, one vector wide.
ir::Kernel emit_tiles(const Bodies& bodies, const Tile& tile, const Stopper& stopper);

// The loops over a box, one position after another.
ir::Kernel emit_plain_loops(const ir::Kernel& body);

}  // namespace qc::schedule::cpu
