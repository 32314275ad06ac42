// One schedule of a kernel, ready to launch.
#pragma once

#include "runtime/devices/gpu/gpu_device.h"

namespace qc::gpu {

// From the disk cache, or else from the device's compiler.
std::unique_ptr<Function> load_or_build(GpuDevice& device, const codegen::CSource& source);

class Variant {
 public:
  // `could_shrink`: the schedule chose the size of the groups, and not the kernel.
  Variant(GpuDevice& device, LaunchPlan plan, bool could_shrink);

  const LaunchPlan& plan() const { return plan_; }

  // Takes the code from the disk cache or the device's compiler, once. Variants may do so at the same time.
  void compile();
  bool is_compiled() const { return function_ != nullptr; }

  // The steps of a launch. Between the first two, the tuner points memory() elsewhere.
  void bind(const LaunchArguments& arguments);
  Handle& memory(size_t argument) { return words_[argument]; }
  void launch();
  // Waits only if there are outputs or reports to fetch.
  void collect(const LaunchArguments& arguments);
  void discard_reports();

 private:
  struct Finisher {
    std::unique_ptr<Executable> executable;
    std::optional<Array> partials;
  };

  // The host combines the partial outputs of a few groups, and a second kernel those of many.
  void bind_finishers();
  void run_finishers(std::span<Number> outputs);
  void bind_partials();
  void fetch_outputs(std::span<Number> outputs);

  GpuDevice& device_;
  LaunchPlan plan_;
  bool could_shrink_;
  std::unique_ptr<Function> function_;
  std::optional<Error> failure_;          // Of compile(), which is too slow to try again.
  std::map<size_t, Finisher> finishers_;  // By argument.

  // Of the current launch.
  int64_t groups_ = 0;
  std::vector<uint64_t> words_;  // For each argument, its handle or its number.
  std::map<size_t, std::vector<std::byte>> copies_;
  std::vector<RawArgument> raw_;
  bool partials_are_mapped_ = false;
};

}  // namespace qc::gpu
