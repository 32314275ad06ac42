// Which device runs a session's work.
//
// A named device runs all of it. `auto` begins on the CPU, since a GPU takes a third of a second to start. It
// adds up what a GPU would have saved, and moves to one for good once that repays the start. The sum is made
// of estimates, so a program moves at the same place in each run. Only for a loop without a known end, or
// where they prove far too low, does the clock decide.
#pragma once

#include "runtime/devices/device.h"

namespace qc {

class DeviceChoice {
 public:
  // An empty location stands for the line that is running.
  using Explain = std::function<void(Location, std::string_view verdict, std::string_view detail)>;
  explicit DeviceChoice(
      const Options& options, Explain explain = [](auto&&...) {})
      : options_(options), explain_(std::move(explain)) {}

  // Each is opened on first use.
  Device& current();
  // For code that must run in order on this machine: cpu, unless the chosen device is reference.
  Device& host();
  Device& reference();

  bool is_on_gpu() const { return gpu_ != nullptr; }
  // Whether the host may run what the GPU refuses.
  bool is_automatic() const { return options_.device == "auto" && !options_.check; }
  bool may_still_move() const { return is_automatic() && !has_looked_; }
  void explain_refusal(Location location, const Error& refusal) const;

  struct Work {
    double instructions = 0;
    double bytes = 0;
    bool is_guess = false;
    bool is_in_order = false;  // On the CPU only.
  };
  // Of one kernel or library function.
  struct History {
    int64_t runs = 0;
    int64_t first_turn = 0;
    double measured = 0;  // All the CPU's parallel work until its latest run.
  };
  // Before each piece of parallel work. It may change current().
  void expect(const Work& work, History& history);
  // For host memory that a caller lends, which a GPU would have to fetch at each call.
  void expect_transfer(size_t bytes);
  // For memory that a caller lends on that card, or on the first usable one. Only `auto` follows it.
  void expect_cuda_memory(std::optional<int> card);

  // A program may size its arrays by this, so it stays as it is when the device changes.
  int64_t max_block_positions();
  // For a kernel that the device runs only in smaller blocks than others.
  void lower_block_limit(int64_t positions) { block_positions_ = positions; }

  // Waits for the device, which ends a turn, as at a `toc` or at the end of a call from Python.
  void synchronize();

 private:
  void look_for_gpu();

  const Options& options_;
  Explain explain_;
  std::unique_ptr<Device> gpu_;
  std::unique_ptr<Device> cpu_;
  std::unique_ptr<Device> reference_;
  bool has_looked_ = false;
  int64_t block_positions_ = 0;
  int64_t turn_ = 0;
  // In nanoseconds.
  double saved_ = 0;
  double saved_in_each_turn_ = 0;
  double transfers_ = 0;
};

}  // namespace qc
