// The words of --explain for host loops.
#pragma once

#include "compiler/loops/nest.h"

namespace qc {

// "the loop on line 3" or "the loops on lines 3, 7 and 12".
std::string loops_text(std::span<const Location> loops, Location from);

// Why the iterations keep their order, and what would free them.
std::string obstacle_text(const ir::Kernel& kernel, const loops::Obstacle& obstacle, Location from);

// Which loops are the grid, and what is done about the variables and arrays that the iterations share.
std::string plan_text(const ir::Kernel& kernel, const loops::Verdict& verdict, Location from);

// "line 3", with the file's name if it is not that of `from`.
std::string line_text(Location location, Location from);

}  // namespace qc
