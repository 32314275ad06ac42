#pragma once

#include "compiler/schedule/cpu/schedule.h"

namespace qc::schedule::cpu {

// As many positions at once as the registers hold sums for, unless --schedule says otherwise. `interior` is
// flat.
Tile choose_tile(const transform::Passes& passes, const ir::Kernel& interior, const Target& target);

// The side of Tile::patch: not 0 if a step along the grid's row moves an access to another row of its array,
// as in a transpose or a warp, so that only the next row of the grid uses the rest of the cache line.
// `kernel` is not flat.
int choose_patch(const transform::Passes& passes, const ir::Kernel& kernel);

// The loops over a box. Whole tiles for which `bounded` is in its interior run `interior`; the rest runs
// `general` one vector at a time.
ir::Kernel emit_tiles(const ir::Kernel& bounded, const ir::Kernel& interior, const ir::Kernel& general,
                      const Tile& tile);

// The loops over a box, one position after another.
ir::Kernel emit_plain_loops(const ir::Kernel& body);

}  // namespace qc::schedule::cpu
