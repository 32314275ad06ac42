// Time and the process.
#include <algorithm>
#include <chrono>
#include <thread>

#include "runtime/builtins/figures.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

struct Stopwatch {
  std::optional<Clock::time_point> start;
};

Results tic(const Call& call) {
  call.context.launcher().synchronize();
  call.context.state<Stopwatch>().start = Clock::now();
  return {};
}

Results toc(const Call& call) {
  const std::optional<Clock::time_point> start = call.context.state<Stopwatch>().start;
  if (!start) fail("`toc` needs a call of `tic` before it");
  call.context.launcher().synchronize();
  const double elapsed = Milliseconds(Clock::now() - *start).count();
  if (call.wanted > 0) return {Number::of_real(elapsed, call.scalar())};
  write_message(
      fmt::format("{}{:.3f} ms\n", call.count() > 0 ? display(call.arguments[0]) + ": " : "", elapsed));
  return {};
}

Results pause(const Call& call) {
  constexpr Milliseconds between_polls{20};
  const bool in_milliseconds = call.context.options().quasar;
  const Milliseconds wait{call.count() > 0 ? (in_milliseconds ? 1 : 1000) * call.real(0) : 0};
  if (!in_milliseconds && wait >= std::chrono::seconds(100)) {
    call.context.warn(
        fmt::format("`pause` waits {:g} seconds here, where Quasar counts milliseconds", call.real(0)),
        fmt::format("for milliseconds write `pause({:g})`; for a long wait, repeat a pause below 100",
                    call.real(0) / 1000));
  }
  finish_figures(call.context);
  write_message("");  // What was printed shows during the wait.
  const Clock::time_point start = Clock::now();
  for (Milliseconds left = wait; left.count() > 0; left = wait - (Clock::now() - start)) {
    poll_interrupt();
    std::this_thread::sleep_for(std::min(left, between_polls));
  }
  return {};
}

Results is_quasar(const Call& call) { return {Number::of_integer(call.context.options().quasar)}; }

Results exit_program(const Call& call) {
  const int64_t status = call.count() > 0 ? call.integer(0) : 0;
  if (status < 0 || status > 255) call.reject(0, "a status from 0 to 255");
  call.context.launcher().synchronize();
  finish_figures(call.context);
  throw Exit{static_cast<int>(status)};
}

}  // namespace

Builtins system_builtins() {
  static constexpr Builtin table[] = {
      {"tic", 0, 0, tic},
      {"toc", 0, 1, toc},
      {"pause", 0, 1, pause},
      {"exit", 0, 1, exit_program},
      {"_is_quasar", 0, 0, is_quasar},
  };
  return table;
}

}  // namespace qc
