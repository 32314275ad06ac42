// A launch may take a few microseconds, and the next one usually works on the same arrays. So number k always
// goes to the k-th free thread, whose cache still holds its part, and a thread spins for a moment before it
// sleeps. A work-stealing scheduler gives neither, and gets slower with each core that it is given.
//
// Each thread has a mailbox. The caller offers it the job, and in the end takes back the offers that nobody
// has accepted, so it never waits for a thread that the system has yet to wake. Waking takes long too, so the
// threads wake each other, as a tree.
#include "runtime/devices/cpu/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "compiler/support/rounding.h"
#include "runtime/core/host_memory.h"

namespace qc::cpu {
namespace {

// Threads do not follow a fork, and may have held their locks.
bool has_lost_threads = false;
[[maybe_unused]] const int watches_forks = pthread_atfork(nullptr, nullptr, [] { has_lost_threads = true; });

// Those of the process. The caller may be a thread that another library has bound to one core.
const std::optional<cpu_set_t>& process_cores() {
  static const std::optional<cpu_set_t> cores = [] {
    cpu_set_t allowed;
    return sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? std::optional(allowed) : std::nullopt;
  }();
  return cores;
}

// Linux may wake a thread on its caller's core, and leave both there for a second while another core idles.
void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

int allowed_cores() {
  const int64_t count = process_cores() ? CPU_COUNT(&*process_cores()) : std::thread::hardware_concurrency();
  // A container may see all cores but get the time of a few, which more threads would only spin away.
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return static_cast<int>(quota > 0 && period > 0 ? std::min(count, divide_up(quota, period)) : count);
}

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class Helper;

struct Job {
  const std::function<void(int)>& work;
  std::vector<Helper*> crew;  // For the numbers from 1 on.
  int callers_core = sched_getcpu();
  femode_t rounding{};  // The caller's, so that no result depends on the thread.
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;

  void take_part(int number) noexcept;
};

class alignas(128) Helper {
 public:
  bool start() {
    constexpr size_t stack_bytes = size_t{8} << 20;
    constexpr size_t arena_bytes = size_t{64} << 20;  // What malloc reserves for a thread.
    if (!has_room(stack_bytes + 4 * arena_bytes)) return false;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (process_cores()) pthread_attr_setaffinity_np(&attributes, sizeof(cpu_set_t), &*process_cores());
    pthread_t thread{};
    const auto serve = [](void* helper) -> void* { static_cast<Helper*>(helper)->serve(); };
    const bool has_started = pthread_create(&thread, &attributes, serve, this) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
  }

  void offer(Job& job, int number) {
    job_ = &job;
    number_ = number;
    state_ = State::Offered;
  }

  void wake() {
    if (sleepers_ == 0) return;
    std::unique_lock{mutex_}.unlock();  // Whoever has seen the old state is asleep after this.
    bell_.notify_all();
  }

  void withdraw_or_wait() {
    State offered = State::Offered;
    if (state_ != State::Idle && !state_.compare_exchange_strong(offered, State::Idle)) wait_for(State::Idle);
  }

 private:
  enum class State : uint8_t { Idle, Offered, Working };

  [[noreturn]] void serve() {
    for (;;) {
      wait_for(State::Offered);
      State offered = State::Offered;
      if (!state_.compare_exchange_strong(offered, State::Working)) continue;
      leave_core(job_->callers_core);
      fesetmode(&job_->rounding);
      job_->take_part(number_);
      state_ = State::Idle;
      wake();
    }
  }

  void wait_for(State wanted) {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    for (auto now = start; now < start + 300us; now = std::chrono::steady_clock::now()) {
      for (int i = 0; i < 16; ++i, relax()) {
        if (state_ == wanted) return;
      }
      if (now > start + 20us) std::this_thread::yield();  // The thread that it waits for may need this core.
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    bell_.wait(lock, [&] { return state_ == wanted; });
    --sleepers_;
  }

  std::atomic<State> state_ = State::Idle;
  std::atomic<int> sleepers_ = 0;
  Job* job_ = nullptr;
  int number_ = 0;
  std::mutex mutex_;
  std::condition_variable bell_;
};

void Job::take_part(int number) noexcept {
  for (int i = 2 * number; i < std::min<int64_t>(2 * number + 2, std::ssize(crew)); ++i) crew[i]->wake();
  try {
    work(number);
  } catch (...) {
    if (!has_failed.exchange(true)) failure = std::current_exception();
  }
}

class Pool {
 public:
  // Fewer if other callers have them, or if the system refuses a thread.
  std::vector<Helper*> take(int wanted) {
    std::vector<Helper*> crew;
    crew.reserve(wanted);
    const std::lock_guard lock(mutex_);
    for (int i = 0; std::ssize(crew) < wanted && (i < std::ssize(seats_) || grow()); ++i) {
      if (seats_[i].taker) continue;
      seats_[i].taker = crew.data();
      crew.push_back(&seats_[i].helper);
    }
    return crew;
  }

  void give_back(const std::vector<Helper*>& crew) {
    const std::lock_guard lock(mutex_);
    for (Seat& seat : seats_) {
      if (seat.taker == crew.data()) seat.taker = nullptr;
    }
  }

 private:
  struct Seat {
    Helper helper;
    Helper* const* taker = nullptr;  // The start of its crew.
  };

  bool grow() {
    if (std::ssize(seats_) + 1 >= usable_cores()) return false;
    if (seats_.emplace_back().helper.start()) return true;
    seats_.pop_back();
    return false;
  }

  std::mutex mutex_;
  std::deque<Seat> seats_;
};

}  // namespace

int usable_cores() {
  static const int count = allowed_cores();
  return has_lost_threads ? 1 : count;
}

void run_together(int count, const std::function<void(int)>& work) {
  if (count <= 1 || has_lost_threads) return work(0);
  static auto* const pool = new Pool;  // Its threads outlive static destructors.
  Job job{work, pool->take(count - 1)};
  fegetmode(&job.rounding);
  // The last first, so that a thread finds the offers of those that it wakes.
  for (auto number = static_cast<int>(job.crew.size()); number > 0; --number)
    job.crew[number - 1]->offer(job, number);
  job.take_part(0);
  for (Helper* helper : job.crew) helper->withdraw_or_wait();
  pool->give_back(job.crew);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace qc::cpu
