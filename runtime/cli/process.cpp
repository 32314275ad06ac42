#include "runtime/cli/process.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <future>

#include "runtime/builtins/builtin.h"
#include "runtime/cli/commands.h"
#include "runtime/core/abandon.h"
#include "runtime/core/console.h"
#include "runtime/core/host_memory.h"
#include "runtime/core/stack.h"

namespace qc::cli {
namespace {

constexpr std::chrono::milliseconds patience{300};
constexpr std::string_view interrupted_message = "qc: interrupted\n";

std::atomic<bool> exits_on_interrupt;
std::atomic<const std::string*> crash_text;

// Under a memory cap, most of it is better left to arrays.
size_t stack_bytes() {
  size_t bytes = size_t{256} << 20;
  while (bytes > size_t{8} << 20 && !has_room(4 * bytes)) bytes /= 2;
  return bytes;
}

void install_handlers() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupt_requested = true; };
  sigaction(SIGINT, &action, nullptr);
  // A closed pipe or a full quota is then an error of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

[[noreturn]] void abandon() {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  std::ignore = write(STDERR_FILENO, interrupted_message.data(), interrupted_message.size());
  _exit(status_interrupted);
}

// The access is tried again after this, and then ends the process.
void tell_of_crash(int signal) {
  if (const std::string* text = crash_text.exchange(nullptr))
    std::ignore = write(STDERR_FILENO, text->data(), text->size());
  std::signal(signal, SIG_DFL);
}

// Exit handlers would destroy what a compiler that still runs is using.
int finish(int status) {
  if (!has_abandoned_work()) return status;
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

void exit_on_interrupt(bool exits) { exits_on_interrupt = exits; }

CrashNotice::CrashNotice(std::string text) : text_(std::move(text)) {
  crash_text = &text_;
  struct sigaction action {};
  action.sa_handler = tell_of_crash;
  sigaction(SIGSEGV, &action, &outer_action_);
}

CrashNotice::~CrashNotice() {
  sigaction(SIGSEGV, &outer_action_, nullptr);
  crash_text = nullptr;
}

int status_of(const std::function<int()>& body) {
  try {
    return body();
  } catch (const Exit& exit) {
    return exit.status;
  } catch (const Interrupted&) {
    write_message(interrupted_message);
    return status_interrupted;
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics) report(diagnostic);
  } catch (const std::bad_alloc&) {
    report({.message = "out of memory"});
  } catch (const std::exception& error) {
    report({.message = fmt::format("a fault in qc itself: {}", error.what())});
  }
  return status_error;
}

int supervise(const std::function<int()>& body) {
  install_handlers();
  std::packaged_task<int()> task([&] {
    return status_of([&] {
      const int status = body();
      if (std::fflush(stdout) != 0 && status == 0)
        fail("cannot write to standard output: {}", std::strerror(errno));
      return status;
    });
  });
  std::future<int> status = task.get_future();

  const std::optional<pthread_t> thread = start_thread(stack_bytes(), std::ref(task));
  if (!thread) {
    task();
    return finish(status.get());
  }
  block_interrupts();
  for (bool was_asked = false; status.wait_for(patience) == std::future_status::timeout;) {
    if (was_asked) abandon();
    was_asked = exits_on_interrupt && interrupt_requested;
  }
  pthread_join(*thread, nullptr);
  return finish(status.get());
}

}  // namespace qc::cli
