#include "runtime/devices/device_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/support/thresholds.h"
#include "runtime/devices/cpu/cpu.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/devices/open_device.h"
#include "runtime/devices/reference/reference.h"

namespace qc {
namespace {

// What a nanosecond is good for. An instruction is one of the IR, of which a core runs a vector at a time.
constexpr double instructions_of_a_core = 50;
constexpr double instructions_in_order = 8;
constexpr double bytes_of_a_core = 10;
constexpr double bytes_of_all_cores = 40;
constexpr double transferred_bytes = 10;

double nanoseconds_on_cpu(const DeviceChoice::Work& work, int cores) {
  if (work.is_in_order) return work.instructions / instructions_in_order;
  return std::max(work.instructions / (cores * instructions_of_a_core),
                  work.bytes / std::min(cores * bytes_of_a_core, bytes_of_all_cores));
}

}  // namespace

Device& DeviceChoice::current() {
  if (gpu_) return *gpu_;
  if (is_automatic() || options_.check || options_.device == "cpu" || options_.device == "reference")
    return host();
  gpu_ = open_gpu(options_.device, options_);
  return *gpu_;
}

Device& DeviceChoice::host() {
  if (options_.check || options_.device == "reference") return reference();
  if (!cpu_) cpu_ = make_cpu_device(options_);
  return *cpu_;
}

Device& DeviceChoice::reference() {
  if (!reference_) reference_ = make_reference_device(options_);
  return *reference_;
}

void DeviceChoice::explain_refusal(Location location, const Error& refusal) const {
  std::string_view cause = refusal.what();
  cause = cause.substr(0, std::min(cause.find(":\n"), cause.find('\n')));
  explain_(location, "host", fmt::format("runs on the CPU: {}", cause));
}

void DeviceChoice::expect(const Work& work, History& history) {
  if (!may_still_move()) return;
  const cpu::Workers& workers = cpu::workers_of(host());
  const double saving =
      nanoseconds_on_cpu(work, workers.count()) - static_cast<double>(threshold::gpu_launch_time());
  if (saving <= 0 && !work.is_guess) return;
  saved_ += std::max(saving, 0.0);
  const double measured = static_cast<double>(workers.time_spent().count()) - transfers_;
  const double since_last_run = measured - std::exchange(history.measured, measured);
  // Work that the program comes back to after it has had its results is that of a frame, or of a call from a
  // loop in Python. Many more will follow.
  if (history.runs++ == 0) history.first_turn = turn_;
  const bool recurs = history.runs > 2 && history.first_turn < turn_;
  if (recurs) saved_in_each_turn_ += std::max(saving, 0.0);
  const double to_come = std::max({0.0, saved_in_each_turn_, recurs && work.is_guess ? since_last_run : 0}) *
                         static_cast<double>(threshold::expected_turns());
  if (saved_ + to_come >= static_cast<double>(threshold::gpu_start_time()) ||
      measured >= static_cast<double>(threshold::measured_time_for_a_gpu()))
    look_for_gpu();
}

void DeviceChoice::expect_transfer(size_t bytes) {
  const double time = static_cast<double>(bytes) / transferred_bytes;
  saved_ -= time;
  saved_in_each_turn_ -= time;
  transfers_ += time;
}

void DeviceChoice::expect_cuda_memory(std::optional<int> card) {
  if (!is_automatic() || gpu_) return;
  if (!card) return look_for_gpu();
  gpu_ = open_gpu(fmt::format("cuda:{}", *card), options_);
  has_looked_ = true;
}

void DeviceChoice::look_for_gpu() {
  has_looked_ = true;
  std::vector<std::string> obstacles;
  gpu_ = open_first_usable_gpu(options_, obstacles);
  for (const std::string& obstacle : obstacles) explain_({}, "device", obstacle);
  if (gpu_) explain_({}, "device", fmt::format("moves to {}", gpu_->name()));
}

int64_t DeviceChoice::max_block_positions() {
  if (block_positions_ == 0) {
    if (may_still_move() && may_have_gpu_with_small_blocks()) look_for_gpu();
    block_positions_ = current().max_block_positions();
  }
  return block_positions_;
}

void DeviceChoice::synchronize() {
  if (gpu_) gpu_->synchronize();
  ++turn_;
  saved_ = std::max(saved_, 0.0);
  saved_in_each_turn_ = 0;
  if (cpu_)
    transfers_ = std::min(transfers_, static_cast<double>(cpu::workers_of(*cpu_).time_spent().count()));
}

}  // namespace qc
