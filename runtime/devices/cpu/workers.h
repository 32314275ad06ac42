#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

namespace qc::cpu {

// The threads of one device.
class Workers {
 public:
  explicit Workers(int count);  // At most one for each core, which 0 asks for.
  ~Workers();

  int count() const;
  // Calls `task` once for each chunk. No two calls that overlap get the same worker, a number below count()
  // and `most`.
  void run(int64_t chunks, const std::function<void(int64_t chunk, int worker)>& task,
           int most = std::numeric_limits<int>::max());

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace qc::cpu
