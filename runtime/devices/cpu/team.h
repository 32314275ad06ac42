#pragma once

#include "runtime/devices/cpu/workers.h"

namespace qc::cpu {

// For the library's loops in C++: the threads of the cpu device, or only the caller's.
class Team {
 public:
  explicit Team(Workers* workers = nullptr) : workers_(workers) {}

  int size() const { return workers_ ? workers_->count() : 1; }
  // Into how many parts to cut `count` things, if a part should have at least `fewest`.
  int64_t parts(int64_t count, int64_t fewest) const;

  // Calls `task` for each chunk, until one throws or Ctrl-C is pressed. No two calls that overlap get the
  // same thread, a number below both size() and `chunks`.
  void run(int64_t chunks, const std::function<void(int64_t chunk, int thread)>& task) const;
  // The same, for `count` things in equal parts. It also throws if Ctrl-C came during the last of them.
  using Part = std::function<void(int64_t part, int64_t first, int64_t end)>;
  void share(int64_t count, int64_t parts, const Part& work) const;

 private:
  Workers* workers_;
};

}  // namespace qc::cpu
