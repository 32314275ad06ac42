// Sees a grid or an array with other extents. Array expressions and flat kernels take an image for a vector,
// and the library takes it for a cube; stages can share a kernel only once they agree.
#pragma once

#include "compiler/ir/rewriter.h"
#include "compiler/pipeline/offsets.h"

namespace qc::pipeline {

// Without the extents of 1, unless nothing else is left.
Extents squeezed(std::span<const int64_t> extents);

// For each dimension of `fine`, the one of `coarse` that it is a part of, if `fine` only cuts those up.
std::optional<std::vector<int>> refinement(std::span<const int64_t> coarse, std::span<const int64_t> fine);

// Rewrites the positions and indices of a launch for a grid that refines its own.
class Regridder {
 public:
  Regridder(Offsets& offsets, Extents grid);

  ir::Value position(ir::Builder& b, int dimension) const;

  struct Place {
    ir::Values indices;
    ir::Access access;
  };
  // Where the access falls in its array, if that is seen with `extents`. Nothing if no indices say that.
  std::optional<Place> place(ir::Rewriter& r, const ir::Inst& access, const Extents& extents);
  // For an access to the position's own elements: which of these it is.
  ir::Value own_index(ir::Rewriter& r, const ir::Inst& access);

 private:
  struct Term {
    ir::Value value;
    int64_t factor;
    ir::Interval range;
  };

  std::optional<Place> without_unit_extents(ir::Rewriter& r, const ir::Inst& access, const Extents& own);
  std::vector<Term> terms_of(ir::Rewriter& r, const Offset& offset);

  Offsets& offsets_;
  Extents grid_;
  std::vector<int> owners_;  // For each dimension of the new grid, that of the launch's.
};

}  // namespace qc::pipeline
