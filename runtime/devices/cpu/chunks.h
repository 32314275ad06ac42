#pragma once

#include "compiler/schedule/cpu/schedule.h"

namespace qc::cpu {

// Cuts a grid into boxes for threads to take. The cut depends on the kernel and the grid alone, so a sum is
// the same whatever the number of threads.
class Chunks {
 public:
  Chunks(const schedule::cpu::ThreadPlan& plan, std::span<const Number> params);

  int64_t count() const { return count_; }
  double work() const { return work_; }  // Of them all, roughly, in instructions.
  // The first and last coordinate in each dimension.
  void box(int64_t chunk, int64_t* corners) const;

 private:
  int rank_;
  double work_;
  int64_t count_ = 1;
  std::array<int64_t, max_rank> extents_{};
  std::array<int64_t, max_rank> steps_{};
};

}  // namespace qc::cpu
