#include "runtime/devices/cpu/team.h"

#include <algorithm>

#include "runtime/core/console.h"

namespace qc::cpu {

int64_t Team::parts(int64_t count, int64_t fewest) const {
  constexpr int parts_for_a_thread = 8;
  const int64_t most = count / std::max<int64_t>(fewest, 1);
  return most < 2 || !workers_ ? 1 : std::min<int64_t>(most, parts_for_a_thread * size());
}

void Team::run(int64_t chunks, const std::function<void(int64_t, int)>& task) const {
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto guarded = [&](int64_t chunk, int thread) {
    if (has_failed) return;
    try {
      poll_interrupt();
      task(chunk, thread);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  if (workers_ && chunks > 1) {
    workers_->run(chunks, guarded);
  } else {
    for (int64_t chunk = 0; chunk < chunks; ++chunk) guarded(chunk, 0);
  }
  if (failure) std::rethrow_exception(failure);
}

void Team::share(int64_t count, int64_t parts, const Part& work) const {
  run(parts, [&](int64_t part, int) { work(part, count * part / parts, count * (part + 1) / parts); });
  poll_interrupt();
}

}  // namespace qc::cpu
