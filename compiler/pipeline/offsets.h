// Where the accesses of one launch fall in their arrays, whatever rank the kernel takes these to have.
#pragma once

#include "compiler/analysis/bounds.h"

namespace qc::pipeline {

using Extents = std::vector<int64_t>;

int64_t product(std::span<const int64_t> extents);

// A row-major offset: constant + steps . position + the counters of some loops, each times a factor.
struct Offset {
  int64_t constant = 0;
  Extents steps;  // One for each dimension of the grid.
  std::vector<ir::Affine::Term> counters;
};

class Offsets {
 public:
  Offsets(const ir::Kernel& kernel, std::span<const Number> params);
  Offsets(const Offsets&) = delete;

  Extents extents(std::span<const ir::Size> sizes);
  // Nothing unless the offset has that form, and each index is sure to be inside.
  std::optional<Offset> of(const ir::Inst& access);
  // The values of the offset at position 0.
  ir::Interval spread(const Offset& offset);

  const ir::Kernel& kernel;
  std::vector<bool> consulted;  // The parameters that some answer depended on.

 private:
  std::span<const Number> params_;

 public:
  const Extents grid;
  analysis::Bounds bounds;
};

}  // namespace qc::pipeline
