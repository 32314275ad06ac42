#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace qc::cpu {

// The threads of one device.
class Workers {
 public:
  explicit Workers(int count);  // At most one for each core, which 0 asks for.
  ~Workers();

  int count() const;
  // Calls `task` once for each chunk. No two calls that overlap get the same worker, a number below count().
  void run(int64_t chunks, const std::function<void(int64_t chunk, int worker)>& task);

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace qc::cpu
