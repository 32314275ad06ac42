#pragma once

#include "runtime/devices/cpu/workers.h"

namespace qc::cpu {

// For many short steps that hand cache lines from core to core, as those of Floyd-Warshall do. One thread may
// then be quicker than all, depending on how far apart the cores are. So it now and then tries one, while it
// lives, and keeps to the quicker way. No result depends on the number of threads.
class Pacer {
 public:
  explicit Pacer(Workers& workers) : workers_(workers) {}
  Pacer(const Pacer&) = delete;
  ~Pacer() { workers_.is_held_to_one = false; }

  void step_took(std::chrono::nanoseconds time);

 private:
  Workers& workers_;
  int64_t step_ = 0;
  std::chrono::nanoseconds with_all_{};
  std::chrono::nanoseconds with_one_{};
};

}  // namespace qc::cpu
