// Large blocks of host memory, kept for reuse when they are freed.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

namespace qc {

// A block serves its own size and those a little smaller. What is mapped and not in use never lifts the
// footprint more than an allowance above the peak of what is in use.
class BlockPool {
 public:
  explicit BlockPool(size_t allowance) : allowance_(allowance) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { drop_idle(); }

  // Throws an Error if the system has no such block.
  std::byte* take(size_t bytes);
  void give_back(std::byte* address, size_t bytes);
  void drop_idle();

  size_t mapped_bytes() const;

 private:
  struct Block {
    std::byte* address;
    size_t bytes;
  };

  std::byte* reuse(size_t bytes);
  std::byte* map(size_t bytes);
  void shrink_to(size_t idle_bytes);

  const size_t allowance_;
  mutable std::mutex mutex_;
  std::vector<Block> idle_;  // Oldest first.
  // The unused ends of blocks that are in use. Each joins its block again, unless it was unmapped meanwhile.
  std::map<std::byte*, size_t> tails_;
  size_t idle_bytes_ = 0;  // Of both.
  size_t live_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace qc
