// For GPUs: one kernel from stages that hand their results on within a row, as the steps of a softmax do.
#pragma once

#include "compiler/pipeline/grouping.h"

namespace qc::pipeline {

Price price_of_rows(const Graph& graph, const Group& group);

// Whether the group has a reduction along its rows, and so more to gain from this than from tiles.
bool reduces_rows(const Graph& graph, const Group& group);

Stage join_by_rows(const Graph& graph, const Group& group);

}  // namespace qc::pipeline
