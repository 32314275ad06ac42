// Affine inequalities over the integers.
#pragma once

#include "compiler/ir/affine.h"

namespace qc::analysis {

// Says that each of its forms is at least 0.
struct System {
  std::vector<ir::Affine> forms;

  // Adds low + gap <= high. What cannot be written is left out, which only admits more solutions.
  void require(const ir::Affine& low, const ir::Affine& high, int64_t gap = 0);
  void require_equal(const ir::Affine& a, const ir::Affine& b);
  // False only if there is no solution in integers. This is Fourier-Motzkin elimination; rounding each
  // inequality to whole numbers gives it the power of the GCD test too.
  bool may_hold() const;
};

}  // namespace qc::analysis
