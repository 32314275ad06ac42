// What each stage of a group computes for one tile of a GPU; see tiles.h.
#pragma once

#include "compiler/pipeline/grouping.h"
#include "compiler/schedule/gpu/plan.h"

namespace qc::pipeline {

// Along one dimension, tile t has the coordinates from t * step + offset on. Its own are the first `step`
// from t * step on, and the others are a halo, which its neighbours compute too.
struct Span {
  int64_t step = 0;
  int64_t offset = 0;
  int64_t extent = 0;

  bool has_halo() const { return offset != 0 || extent != step; }
};

struct Region {
  std::vector<Span> spans;  // For each dimension that is tiled. A last one of channels is not.
  int rows = 1;             // That a thread runs together.
};

struct Regions {
  Extents tiles;                // How many there are along each dimension.
  std::vector<Region> regions;  // For each stage.
  std::vector<Role> windows;    // The arrays in shared memory. Each has the region of its first stage.
  Price price;                  // In bytes of traffic.
};

// For stages that follow the shapes of their arrays.
Regions find_regions(const Graph& graph, const Group& group, const gpu::Limits& limits);
Price price_alone(const Graph& graph, int stage);

}  // namespace qc::pipeline
