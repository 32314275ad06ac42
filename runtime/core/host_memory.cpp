#include "runtime/core/host_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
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

  void drop_idle() {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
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

BlockPool& pool() {
  static auto* const instance = new BlockPool;  // Arrays may outlive static destructors.
  return *instance;
}

bool can_map(size_t bytes) {
  void* address =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return address != MAP_FAILED && munmap(address, bytes) == 0;
}

}  // namespace

std::shared_ptr<std::byte> allocate_host(size_t bytes) {
  if (static_cast<int64_t>(bytes) < threshold::pooled_bytes()) {
    void* address = bytes < 4 * cache_line ? std::malloc(bytes + 1)
                                           : std::aligned_alloc(cache_line, round_up(bytes, cache_line));
    if (!address) fail("out of memory");
    return {static_cast<std::byte*>(address), std::free};
  }
  bytes = round_up(bytes, bytes < 8 * huge_page ? block_unit : huge_page);
  return {static_cast<std::byte*>(pool().take(bytes)),
          [bytes](std::byte* block) { pool().give_back(block, bytes); }};
}

bool is_memory_capped() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  });
}

bool has_room(size_t bytes) {
  if (!is_memory_capped() || can_map(bytes)) return true;
  pool().drop_idle();
  return can_map(bytes);
}

void require_room(size_t bytes, std::string_view user) {
  if (!has_room(bytes)) fail("out of memory: {} needs {} MiB more", user, (bytes >> 20) + 1);
}

}  // namespace qc
