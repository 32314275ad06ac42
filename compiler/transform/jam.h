// Register blocking: runs several positions as one, so that they share loads and hide each other's latency.
#pragma once

#include "compiler/ir/rewriter.h"

namespace qc::transform {

// Emits the body of `kernel`, whose accesses are flat, for each of `positions` (its coordinates). Loops and
// branches that the positions take alike are emitted once. Where positions in neighbouring rows (the grid's
// last dimension but one) would load the same element in different rounds of a loop, their rounds are skewed
// to coincide; each position still does its own rounds in order. All but control flow and Position goes
// through `rule`, if given.
//
// With one position this simply inlines the kernel.
void emit_positions(ir::Builder& b, const ir::Kernel& kernel, const std::vector<ir::Values>& positions,
                    const ir::Rule& rule = {});

// Whether several positions may be emitted together: it has no blocks or private arrays, and is not ordered.
bool can_jam(const ir::Kernel& kernel);

// Whether rows would share loads.
bool has_row_reuse(const ir::Kernel& kernel);

// Whether straight code does little but add up many loads, as a filter with its taps written out does.
bool is_written_out_sum(std::span<const std::unique_ptr<ir::Inst>> code);

// Whether some loop or branch depends on the position, and so is emitted for each one apart.
bool is_divergent(const ir::Kernel& kernel);

}  // namespace qc::transform
