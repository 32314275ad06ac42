// Fusion on a GPU: a group becomes one kernel. Each block of threads makes one tile of the last stage, after
// it has made in shared memory the regions of the earlier ones that this needs.
#pragma once

#include "compiler/pipeline/regions.h"
#include "compiler/support/tuning.h"

namespace qc::pipeline {

struct Tiled {
  Stage stage;  // Its kernel has blocks, and its accesses are flat.
  Shape tile;
};

class Tiler {
 public:
  Tiler(const Graph& graph, const gpu::Limits& limits, const Tuning& tuning);

  Price price(const Group& group) const;
  // For a group of several stages that has a price.
  Tiled build(const Group& group) const;

 private:
  Graph graph_;  // With stages that follow the shapes of their arrays.
  const gpu::Limits& limits_;
  const Tuning& tuning_;
};

}  // namespace qc::pipeline
