#include "runtime/core/host_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"

namespace qc {
namespace {

constexpr size_t cache_line = 64;
constexpr size_t block_unit = size_t{1} << 14;
constexpr size_t huge_page = size_t{1} << 21;

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// Idle blocks never lift the footprint more than a fixed allowance above the peak of the live ones.
class BlockPool {
 public:
  void* take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto fit =
        std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& b) { return b.bytes == bytes; });
    void* address = nullptr;
    if (fit != idle_.rend()) {
      address = fit->address;
      idle_bytes_ -= bytes;
      idle_.erase(std::next(fit).base());
    } else {
      shrink_to(std::max(peak_bytes_, live_bytes_ + bytes) - live_bytes_ - bytes +
                threshold::idle_pool_bytes());
      address = map(bytes);
    }
    live_bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, live_bytes_);
    return address;
  }

  void give_back(void* address, size_t bytes) {
    const std::lock_guard lock(mutex_);
    live_bytes_ -= bytes;
    idle_bytes_ += bytes;
    idle_.push_back({address, bytes});
  }

 private:
  struct Block {
    void* address;
    size_t bytes;
  };

  void shrink_to(size_t bytes) {
    while (idle_bytes_ > bytes) {
      munmap(idle_.front().address, idle_.front().bytes);
      idle_bytes_ -= idle_.front().bytes;
      idle_.erase(idle_.begin());
    }
  }

  void* map(size_t bytes) {
    void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address != MAP_FAILED) {
      madvise(address, bytes, MADV_HUGEPAGE);
      return address;
    }
    if (idle_.empty())
      fail("out of memory: {} MiB are needed and {} MiB are in use", bytes >> 20, live_bytes_ >> 20);
    shrink_to(0);
    return map(bytes);
  }

  std::mutex mutex_;
  std::vector<Block> idle_;  // Oldest first.
  size_t idle_bytes_ = 0;
  size_t live_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace

std::shared_ptr<std::byte> allocate_host(size_t bytes) {
  if (static_cast<int64_t>(bytes) < threshold::pooled_bytes()) {
    void* address = bytes < 4 * cache_line ? std::malloc(bytes + 1)
                                           : std::aligned_alloc(cache_line, round_up(bytes, cache_line));
    if (!address) fail("out of memory");
    return {static_cast<std::byte*>(address), std::free};
  }
  static auto* const pool = new BlockPool;  // Arrays may outlive static destructors.
  bytes = round_up(bytes, bytes < 8 * huge_page ? block_unit : huge_page);
  return {static_cast<std::byte*>(pool->take(bytes)),
          [bytes](std::byte* block) { pool->give_back(block, bytes); }};
}

}  // namespace qc
