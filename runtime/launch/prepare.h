// The steps from what a launch is given to IR.
#pragma once

#include "compiler/lower/host.h"
#include "runtime/launch/launcher.h"

namespace qc {

// The largest that the device takes and that divides the grid.
Shape largest_block(const Shape& grid, DeviceChoice& devices);

// Checks the grid, and gives it a block exactly if the kernel uses one.
Grid complete_grid(Grid grid, bool uses_blocks, DeviceChoice& devices);

// `values` are the kernel and then its arguments. Gives numbers their declared types, so that the kernel gets
// an int for an int.
void convert_numbers(std::span<Value> values, Type scalar);

lower::Lowered lower_launch(Program& program, Globals& globals, const Grid& grid,
                            std::span<const Value> values, Type scalar, Location location,
                            bool is_checked = false, bool checks_nan = false);

}  // namespace qc
