#include "runtime/devices/cpu/cpu.h"

#include <chrono>

#include "compiler/codegen/llvm/llvm.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/error.h"
#include "runtime/core/abandon.h"
#include "runtime/core/host_memory.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/devices/cpu/target.h"
#include "runtime/devices/disk_cache.h"

namespace qc {
namespace {

// Bounds on what LLVM allocates. It aborts if it cannot have it.
constexpr size_t loading_bytes = size_t{16} << 20;
constexpr size_t bytes_per_character = 100;

schedule::cpu::ThreadPlan plan_for(const ir::Kernel& kernel, const Tuning& tuning,
                                   const cpu::Target& target) {
  return schedule::cpu::schedule(transform::Passes(tuning), kernel, target.vectors);
}

class CpuDevice : public Device {
 public:
  explicit CpuDevice(const Options& options)
      : tuning_(options.tuning), cache_(options.use_cache), workers_(options.threads) {}

  Kind kind() const override { return Kind::Cpu; }
  std::string name() const override { return "cpu"; }
  cpu::Workers& workers() { return workers_; }

  std::unique_ptr<Executable> compile(const ir::Kernel& kernel) override {
    if (!target_) target_ = cpu::find_target(tuning_.cpu_target);
    if (!target_->runs_here)
      fail("this processor cannot run code for the CPU target `{}`", tuning_.cpu_target);
    schedule::cpu::ThreadPlan plan =
        result_or_abandon([source = std::make_shared<ir::Kernel>(ir::clone(kernel)), tuning = tuning_,
                           target = *target_] { return plan_for(*source, tuning, target); });
    std::string text = codegen::llvm::print(plan, target_->library);
    const auto start = std::chrono::steady_clock::now();
    try {
      require_room(loading_bytes, "LLVM");
      std::shared_ptr<void> entry =
          cpu::jit().load(object(text, target_->processor), codegen::llvm::entry_name);
      const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
      if (tuning_.time_passes) fmt::print(stderr, "{}: llvm {:.2f} ms\n", kernel.name, time.count());
      return cpu::make_executable(std::move(plan), std::move(text), std::move(entry), workers_);
    } catch (const std::runtime_error& error) {
      fail(kernel.location, "LLVM could not compile this kernel: {}", error.what());
    }
  }

 private:
  std::string object(const std::string& text, const cpu::Processor& processor) const {
    const std::string key =
        fmt::format("llvm {} {} {}\n{}", cpu::jit().version(), processor.name, processor.features, text);
    if (std::optional<std::string> cached = cache_.find(key)) return *cached;
    require_room(loading_bytes + bytes_per_character * text.size(), "LLVM");
    std::string compiled =
        result_or_abandon([text, processor] { return cpu::jit().compile(text, processor); });
    cache_.put(key, compiled);
    return compiled;
  }

  Tuning tuning_;
  DiskCache cache_;
  cpu::Workers workers_;
  std::optional<cpu::Target> target_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const Options& options) {
  return std::make_unique<CpuDevice>(options);
}

cpu::Workers& cpu::workers_of(Device& device) { return dynamic_cast<CpuDevice&>(device).workers(); }

std::string cpu_code(const ir::Kernel& kernel, const Options& options) {
  const cpu::Target target = cpu::find_target(options.tuning.cpu_target);
  return codegen::llvm::print(plan_for(kernel, options.tuning, target), target.library);
}

}  // namespace qc
