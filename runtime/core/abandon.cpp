#include "runtime/core/abandon.h"

#include <csignal>
#include <future>

#include "runtime/core/console.h"
#include "runtime/core/stack.h"

namespace qc {
namespace {

constexpr size_t stack_bytes = size_t{64} << 20;
constexpr std::chrono::milliseconds poll_period{20};

bool may_abandon = false;
std::atomic<int> running_jobs;

}  // namespace

void block_interrupts() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

void allow_abandoning() { may_abandon = true; }

bool has_abandoned_work() { return running_jobs > 0; }

void run_or_abandon(std::function<void()> job) {
  if (!may_abandon) return job();
  poll_interrupt();
  auto task = std::make_shared<std::packaged_task<void()>>(std::move(job));
  std::future<void> done = task->get_future();
  ++running_jobs;
  const std::optional<pthread_t> thread = start_thread(stack_bytes, [task] {
    block_interrupts();
    (*task)();
    --running_jobs;
  });
  if (!thread) {
    --running_jobs;
    (*task)();
    return done.get();
  }
  while (done.wait_for(poll_period) == std::future_status::timeout) {
    if (!interrupt_requested) continue;
    pthread_detach(*thread);
    throw Interrupted{};
  }
  pthread_join(*thread, nullptr);
  done.get();
}

}  // namespace qc
