// The part of an array that some accesses need, along one dimension. It ends where the array does whenever an
// access leaves the array, so every boundary mode gives on the window what it gives on the whole.
#pragma once

#include "compiler/analysis/reach.h"

namespace qc::analysis {

struct Window {
  // Laid end to end. There are two where a 'circular access needs elements from the far end.
  std::vector<ir::Interval> parts;
  int64_t origin = 0;  // An index into the array, less this, is one into the window.

  int64_t extent() const;
};

Window find_window(std::span<const Reach> reaches, int dimension, int64_t extent);

// The indices of the elements that an access may come to; none if it stays outside.
std::optional<ir::Interval> touched(const Reach& reach, int dimension, int64_t extent);

}  // namespace qc::analysis
