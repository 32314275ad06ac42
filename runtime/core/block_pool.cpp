#include "runtime/core/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "compiler/support/error.h"

namespace qc {
namespace {

constexpr size_t smallest_step = size_t{1} << 14;
constexpr size_t huge_page = size_t{1} << 21;

// Sizes go up in steps of at most an eighth, so that an array that grows slowly keeps fitting its block.
size_t block_size(size_t bytes) {
  const size_t step = std::clamp(std::bit_floor(bytes) / 8, smallest_step, huge_page);
  return (bytes + step - 1) / step * step;
}

// A much larger block is better kept for an array that needs it.
bool suits(size_t block, size_t wanted) { return block >= wanted && block - wanted <= wanted / 2; }

}  // namespace

std::byte* BlockPool::take(size_t bytes) {
  bytes = block_size(bytes);
  const std::lock_guard lock(mutex_);
  const size_t peak = std::max(peak_bytes_, live_bytes_ + bytes);
  std::byte* address = reuse(bytes);
  if (!address) {
    shrink_to(peak - live_bytes_ - bytes + allowance_);
    address = map(bytes);
  }
  live_bytes_ += bytes;
  peak_bytes_ = peak;
  return address;
}

void BlockPool::give_back(std::byte* address, size_t bytes) {
  bytes = block_size(bytes);
  const std::lock_guard lock(mutex_);
  live_bytes_ -= bytes;
  idle_bytes_ += bytes;
  const auto tail = tails_.extract(address + bytes);
  idle_.push_back({address, bytes + (tail ? tail.mapped() : 0)});
}

void BlockPool::drop_idle() {
  const std::lock_guard lock(mutex_);
  shrink_to(0);
}

size_t BlockPool::mapped_bytes() const {
  const std::lock_guard lock(mutex_);
  return live_bytes_ + idle_bytes_;
}

// The closest fit, and of those the newest, which the cache may still hold.
std::byte* BlockPool::reuse(size_t bytes) {
  const auto best = std::ranges::min_element(idle_.rbegin(), idle_.rend(), {}, [&](const Block& block) {
    return block.bytes < bytes ? SIZE_MAX : block.bytes;
  });
  if (best == idle_.rend() || !suits(best->bytes, bytes)) return nullptr;
  const Block block = *best;
  if (block.bytes > bytes) tails_.emplace(block.address + bytes, block.bytes - bytes);
  idle_.erase(std::next(best).base());
  idle_bytes_ -= bytes;
  return block.address;
}

std::byte* BlockPool::map(size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address != MAP_FAILED) {
    madvise(address, bytes, MADV_HUGEPAGE);
    return static_cast<std::byte*>(address);
  }
  if (idle_bytes_ == 0)
    fail("out of memory: {} MiB are needed and {} MiB are in use", bytes >> 20, live_bytes_ >> 20);
  shrink_to(0);
  return map(bytes);
}

// Tails go first, as no other array can use them now.
void BlockPool::shrink_to(size_t idle_bytes) {
  while (idle_bytes_ > idle_bytes) {
    Block block{};
    if (tails_.empty()) {
      block = idle_.front();
      idle_.erase(idle_.begin());
    } else {
      block = {tails_.begin()->first, tails_.begin()->second};
      tails_.erase(tails_.begin());
    }
    munmap(block.address, block.bytes);
    idle_bytes_ -= block.bytes;
  }
}

}  // namespace qc
