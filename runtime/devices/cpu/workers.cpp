#include "runtime/devices/cpu/workers.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "runtime/core/host_memory.h"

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

constexpr size_t stack_bytes = size_t{8} << 20;

// TBB warns when it is asked for more.
int most_threads() {
  return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

// TBB's threads start each other, and live until the process ends.
void start_threads(int count) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  std::atomic<int> started = 0;
  const auto wait_for_all = [&] {
    ++started;
    while (started < count && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  };
  tbb::task_arena(count).execute([&] {
    tbb::task_group group;
    for (int thread = 1; thread < count; ++thread) group.run(wait_for_all);
    group.run_and_wait(wait_for_all);
  });
}

// TBB ends the process if it cannot start a thread. So under a memory cap, those that fit start at once,
// while the room is known to be there, and no others ever do.
int affordable_threads() {
  if (!is_memory_capped()) return most_threads();
  static const int count = [] {
    constexpr size_t arena_bytes = size_t{64} << 20;  // What malloc reserves for a thread.
    int fitting = most_threads();
    while (fitting > 1 && !has_room(fitting * (stack_bytes + arena_bytes) + arena_bytes)) fitting /= 2;
    if (fitting == 1) return 1;
    [[maybe_unused]] static const auto* const limit =
        new tbb::global_control(tbb::global_control::max_allowed_parallelism, fitting);
    start_threads(most_threads());
    return most_threads();
  }();
  return count;
}

}  // namespace

struct Workers::Arena {
  explicit Arena(int wanted) : wanted(wanted) {}

  // At first need, so that a run with no large launch starts no thread.
  int count() {
    if (settled == 0)
      settled = wanted == 1 ? 1 : std::min(wanted > 0 ? wanted : most_threads(), affordable_threads());
    return settled;
  }

  int wanted;
  int settled = 0;
  tbb::global_control stack{tbb::global_control::thread_stack_size, stack_bytes};
  tbb::task_arena arena;
};

Workers::Workers(int count) : arena_(has_lost_threads ? nullptr : std::make_unique<Arena>(count)) {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { has_lost_threads = true; });
}

Workers::~Workers() {
  if (has_lost_threads) std::ignore = arena_.release();
}

int Workers::count() const { return has_lost_threads ? 1 : arena_->count(); }

void Workers::run(int64_t chunks, const std::function<void(int64_t, int)>& task, int most) {
  const int workers = static_cast<int>(std::min<int64_t>(std::min(count(), most), chunks));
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
  arena_->arena.initialize(count());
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
