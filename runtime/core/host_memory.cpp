#include "runtime/core/host_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "compiler/support/error.h"
#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/block_pool.h"

namespace qc {
namespace {

constexpr size_t cache_line = 64;

BlockPool& pool() {
  // Arrays may outlive static destructors.
  static auto* const instance = new BlockPool(threshold::idle_pool_bytes());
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
  return {pool().take(bytes), [bytes](std::byte* block) { pool().give_back(block, bytes); }};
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
