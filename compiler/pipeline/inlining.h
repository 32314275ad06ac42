// Fusion on any device: stages that hand their results on within a position become one kernel, and what
// passes between them stays in registers.
#pragma once

#include "compiler/pipeline/grouping.h"

namespace qc::pipeline {

// In bytes of traffic.
Price price_of_inlining(const Graph& graph, const Group& group);

// For a group that has a price. With `follows_shapes`, the grid and the buffers take the shapes of the arrays
// where they can, as tiles need.
std::optional<Stage> inline_stages(const Graph& graph, const Group& group, bool follows_shapes = false);

}  // namespace qc::pipeline
