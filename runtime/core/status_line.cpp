#include "runtime/core/status_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>

#include "runtime/core/console.h"

namespace qc {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds between_redraws{100};
constexpr int bar_width = 24;

std::atomic<bool> is_shown;
std::atomic<Clock::time_point> last_drawn;

}  // namespace

void show_progress(std::string_view label, int64_t done, int64_t total) {
  static const bool on_terminal = isatty(STDERR_FILENO);
  if (!on_terminal || total <= 0) return;
  if (is_shown && Clock::now() - last_drawn.load() < between_redraws) return;
  last_drawn = Clock::now();
  is_shown = true;
  const double share = std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0);
  const std::string bar(static_cast<size_t>(share * bar_width), '#');
  const std::string line = fmt::format("{}{}[{:.<{}}] {:3}% {}/{}\x1b[K\r", label, label.empty() ? "" : " ",
                                       bar, bar_width, static_cast<int>(100 * share), done, total);
  std::fflush(stdout);
  std::fputs(line.c_str(), stderr);
}

void erase_progress() {
  if (is_shown && is_shown.exchange(false)) std::fputs("\x1b[K", stderr);
}

ProgressLine::~ProgressLine() {
  if (Clock::now() > due_) erase_progress();
}

void ProgressLine::show(int64_t done, int64_t total) const {
  poll_interrupt();
  if (Clock::now() > due_) show_progress(label_, done, total);
}

}  // namespace qc
