#pragma once

#include "compiler/schedule/cpu/schedule.h"

namespace qc::schedule::cpu {

// As many positions at once as the registers hold sums for, unless --schedule says otherwise. `interior` is
// flat.
Tile choose_tile(const transform::Passes& passes, const ir::Kernel& interior, const Target& target);

// The loops over a box. Whole tiles for which `bounded` is in its interior run `interior`; the rest runs
// `general` one vector at a time.
ir::Kernel emit_tiles(const ir::Kernel& bounded, const ir::Kernel& interior, const ir::Kernel& general,
                      const Tile& tile);

// The loops over a box, one position after another.
ir::Kernel emit_plain_loops(const ir::Kernel& body);

}  // namespace qc::schedule::cpu
