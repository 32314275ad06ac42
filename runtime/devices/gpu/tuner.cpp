#include "runtime/devices/gpu/tuner.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <limits>

#include "runtime/core/console.h"

namespace qc::gpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int most_rounds = 7;
constexpr auto time_budget = std::chrono::milliseconds(200);

void compile_all(std::span<Variant* const> variants) {
  std::vector<std::future<void>> jobs;
  for (Variant* variant : variants)
    jobs.push_back(std::async(std::launch::async, [variant] { variant->compile(); }));
  for (std::future<void>& job : jobs) job.get();
}

class Trial {
 public:
  Trial(GpuDevice& device, const LaunchArguments& arguments) : device_(device), arguments_(arguments) {}

  // Seconds for one launch.
  std::optional<double> time(Variant& variant) {
    variant.bind(arguments_);
    if (!redirect_writes(variant)) return std::nullopt;
    device_.driver().synchronize();
    const auto start = Clock::now();
    variant.launch();
    device_.driver().synchronize();
    const std::chrono::duration<double> taken = Clock::now() - start;
    variant.discard_reports();
    return taken.count();
  }

 private:
  bool redirect_writes(Variant& variant) {
    const LaunchPlan& plan = variant.plan();
    for (size_t i = 0; i < plan.arguments.size(); ++i) {
      const Argument& argument = plan.arguments[i];
      if (argument.role != Argument::Role::Array || !plan.kernel.buffers[argument.index].written) continue;
      const size_t bytes = arguments_.buffers[argument.index]->bytes();
      std::unique_ptr<Block>& copy = copies_[argument.index];
      if (!copy) copy = device_.pool().try_allocate(bytes);
      if (!copy) return false;
      if (plan.kernel.buffers[argument.index].read && bytes > 0)
        device_.driver().copy(copy->handle(), variant.memory(i), bytes);
      variant.memory(i) = copy->handle();
    }
    return true;
  }

  GpuDevice& device_;
  const LaunchArguments& arguments_;
  std::map<int, std::unique_ptr<Block>> copies_;
};

}  // namespace

std::vector<double> time_variants(GpuDevice& device, std::span<Variant* const> variants,
                                  const LaunchArguments& arguments) {
  compile_all(variants);
  Trial trial(device, arguments);
  std::vector<double> best(variants.size(), std::numeric_limits<double>::infinity());
  // The candidates take turns, because the device's clock speeds up under load.
  const auto deadline = Clock::now() + time_budget;
  for (int round = 0; round < most_rounds && Clock::now() < deadline; ++round) {
    for (size_t i = 0; i < variants.size(); ++i) {
      poll_interrupt();
      const std::optional<double> seconds = trial.time(*variants[i]);
      if (!seconds) return {};
      best[i] = std::min(best[i], *seconds);
    }
  }
  return best;
}

}  // namespace qc::gpu
