// What one launch does to its arrays: all that planning knows of a kernel.
#pragma once

#include "compiler/analysis/bands.h"
#include "compiler/pipeline/offsets.h"

namespace qc::pipeline {

// Of one buffer.
struct Use {
  struct Reach {
    analysis::Band band;
    Boundary mode;
  };

  Extents extents;
  bool reads = false;
  bool writes = false;
  // With m elements for each position, the r-th position touches none but the r-th m.
  bool is_own = true;
  // Every element is stored and none is read, so what the array held cannot matter.
  bool replaces = false;
  // For each dimension, how its index follows the same dimension of the grid.
  std::vector<std::vector<Reach>> reaches;
  // Set if each row of the grid has rows of the buffer to itself, and writes no others.
  std::optional<analysis::Band> written_rows;

  // The indices along `dimension` that these coordinates read, once the boundary modes have applied.
  ir::Interval indices_read(size_t dimension, const ir::Interval& coordinates) const;
};

struct Footprint {
  Extents grid;
  std::vector<Use> uses;  // One for each of the kernel's buffers.
  double work = 0;        // Instructions for one position; infinite if a loop has no known end.
  int64_t code = 0;
  std::vector<bool> consulted;  // The parameters that all this depends on.

  double total_work() const { return work * static_cast<double>(product(grid)); }
};

Footprint find_footprint(const ir::Kernel& kernel, std::span<const Number> params);

// Ranges of indices. One whose end comes before its start is empty.
inline constexpr ir::Interval nowhere{0, -1};
inline int64_t length(const ir::Interval& range) { return std::max<int64_t>(range.high - range.low + 1, 0); }
ir::Interval joined(const ir::Interval& a, const ir::Interval& b);
ir::Interval clipped(const ir::Interval& range, int64_t extent);

}  // namespace qc::pipeline
