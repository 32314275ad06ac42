// Cuts a flat mask into runs along its rows, for stdlib/morphology.q.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace qc {

// Some elements side by side in a row. The rows of a mask of higher rank are numbered in row-major order.
struct MaskRun {
  int row, column, length;
};

// Runs of one length, by the row and column at which each starts.
struct RunGroup {
  int length;
  std::vector<std::array<int, 2>> starts;
};

// Covers the same elements with runs of only a few lengths, which may overlap. The groups come longest first,
// and the last has length 1. Their number and that of their runs is the least in sum, where a group counts
// as `group_cost` runs.
std::vector<RunGroup> group_runs(std::vector<MaskRun> runs, int64_t group_cost);

}  // namespace qc
