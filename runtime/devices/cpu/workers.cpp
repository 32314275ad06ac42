#include "runtime/devices/cpu/workers.h"

#include <algorithm>
#include <vector>

#include "runtime/devices/cpu/thread_pool.h"

namespace qc::cpu {

Workers::Workers(int count) : count_(count > 0 ? std::min(count, usable_cores()) : usable_cores()) {}

int Workers::count() const { return std::min(count_, usable_cores()); }

void Workers::run(int64_t chunks, const std::function<void(int64_t, int)>& task, int most) {
  const auto start = std::chrono::steady_clock::now();
  const int workers =
      static_cast<int>(std::min<int64_t>(is_held_to_one ? 1 : std::min(count(), most), chunks));
  // Each worker starts on its own share, which its cache may still hold, and then helps the others.
  struct alignas(128) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };
  std::vector<Share> shares(workers);
  for (int share = 0; share < workers; ++share) {
    shares[share].next.store(chunks * share / workers, std::memory_order_relaxed);
    shares[share].end = chunks * (share + 1) / workers;
  }
  const auto work = [&](int worker) {
    for (int turn = 0; turn < workers; ++turn) {
      Share& share = shares[(worker + turn) % workers];
      // Looking first leaves the line of a finished share in every cache.
      for (int64_t chunk = 0; share.next < share.end && (chunk = share.next++) < share.end;)
        task(chunk, worker);
    }
  };
  run_together(workers, std::cref(work));
  nanoseconds_ += (std::chrono::steady_clock::now() - start).count();
}

}  // namespace qc::cpu
