#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>

namespace qc::cpu {

// The threads of one device.
class Workers {
 public:
  explicit Workers(int count);  // At most one for each core, which 0 asks for.

  int count() const;
  // Calls `task` once for each chunk. No two calls that overlap get the same worker, a number below count()
  // and `most`.
  void run(int64_t chunks, const std::function<void(int64_t chunk, int worker)>& task,
           int most = std::numeric_limits<int>::max());
  // How long all calls of run() have taken.
  std::chrono::nanoseconds time_spent() const { return std::chrono::nanoseconds(nanoseconds_); }

  bool is_held_to_one = false;  // By a Pacer. count() does not change.

 private:
  int count_;
  std::atomic<int64_t> nanoseconds_ = 0;
};

}  // namespace qc::cpu
