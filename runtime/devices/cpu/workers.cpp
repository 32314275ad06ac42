#include "runtime/devices/cpu/workers.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <thread>
#include <vector>

namespace qc::cpu {
namespace {

// TBB's threads do not follow a fork, and may have held its locks.
bool has_lost_threads = false;

// Linux may wake a worker on its caller's core, and leave both there for a second while another core idles.
[[maybe_unused]] void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

struct Workers::Arena {
  explicit Arena(int count) : arena(count > 0 ? count : tbb::task_arena::automatic) {}

  // Kernels keep their local arrays on the stack.
  tbb::global_control stack{tbb::global_control::thread_stack_size, size_t{64} << 20};
  tbb::task_arena arena;
};

Workers::Workers(int count) : arena_(has_lost_threads ? nullptr : std::make_unique<Arena>(count)) {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { has_lost_threads = true; });
}

Workers::~Workers() {
  if (has_lost_threads) std::ignore = arena_.release();
}

int Workers::count() const { return has_lost_threads ? 1 : arena_->arena.max_concurrency(); }

void Workers::run(int64_t chunks, const std::function<void(int64_t, int)>& task) {
  const int workers = static_cast<int>(std::min<int64_t>(count(), chunks));
  // Each worker starts on its own share, which its cache may still hold, and then helps the others.
  struct alignas(64) Share {
    std::atomic<int64_t> next;
  };
  std::vector<Share> shares(workers);
  const auto start_of = [&](int share) { return chunks * share / workers; };
  for (int share = 0; share < workers; ++share) shares[share].next = start_of(share);
  const auto work = [&](int worker) {
    for (int turn = 0; turn < workers; ++turn) {
      const int share = (worker + turn) % workers;
      for (int64_t chunk = 0; (chunk = shares[share].next++) < start_of(share + 1);) task(chunk, worker);
    }
  };
  if (workers == 1) return work(0);
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see how TBB's library orders its threads.
  std::vector<std::jthread> threads;
  for (int worker = 0; worker < workers; ++worker) threads.emplace_back(work, worker);
#else
  arena_->arena.execute([&] {
    tbb::task_group group;
    const int core = sched_getcpu();
    const std::thread::id caller = std::this_thread::get_id();
    for (int worker = 1; worker < workers; ++worker) {
      group.run([&, worker] {
        if (std::this_thread::get_id() != caller) leave_core(core);
        work(worker);
      });
    }
    group.run_and_wait([&] { work(0); });
  });
#endif
}

}  // namespace qc::cpu
