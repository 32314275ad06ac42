#include "runtime/core/held_output.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

#include "runtime/core/status_line.h"

namespace qc {
namespace {

constexpr std::chrono::milliseconds patience{500};

struct Held {
  void release() {
    const std::lock_guard lock(mutex);
    if (!is_waiting) return;
    erase_progress();
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    text.clear();
    is_waiting = false;
  }

  std::atomic<bool> is_waiting;  // Spares most output the lock.
  std::mutex mutex;
  std::string text;
  std::jthread timer;
} held;

void release_in_time(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  if (!std::condition_variable_any().wait_for(lock, stop, patience, [&] { return stop.stop_requested(); }))
    held.release();
}

}  // namespace

void hold_output(std::string text) {
  drop_held_output();
  const std::lock_guard lock(held.mutex);
  held.text = std::move(text);
  held.is_waiting = true;
  held.timer = std::jthread(release_in_time);
}

void release_held_output() {
  if (held.is_waiting) held.release();
}

void drop_held_output() {
  held.timer = {};
  held.is_waiting = false;
}

}  // namespace qc
