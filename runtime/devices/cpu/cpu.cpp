#include "runtime/devices/cpu/cpu.h"

#include <chrono>

#include "compiler/codegen/llvm/llvm.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/error.h"
#include "runtime/core/abandon.h"
#include "runtime/core/host_memory.h"
#include "runtime/devices/cpu/code_cache.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/devices/cpu/target.h"

namespace qc {
namespace {

// Bounds on what LLVM allocates. It aborts if it cannot have it.
constexpr size_t starting_bytes = size_t{16} << 20;
constexpr size_t bytes_per_character = 100;

schedule::cpu::ThreadPlan plan_for(const ir::Kernel& kernel, const Tuning& tuning,
                                   const cpu::Target& target) {
  return schedule::cpu::schedule(transform::Passes(tuning), kernel, target.vectors);
}

std::string text_for(const ir::Kernel& kernel, const Tuning& tuning, const cpu::Target& target) {
  return codegen::llvm::print(plan_for(kernel, tuning, target), target.library);
}

cpu::Code generate(schedule::cpu::ThreadPlan plan, const cpu::Target& target, bool may_start_thread) {
  std::string text = codegen::llvm::print(plan, target.library);
  plan.kernel = {static_cast<const ir::Interface&>(plan.kernel)};
  const cpu::CodeGenerator& generator = cpu::code_generator();
  require_room(starting_bytes + bytes_per_character * text.size(), "LLVM");
  auto compile = [generator, text = std::move(text), processor = target.processor, may_start_thread] {
    return generator.compile_in_parts(text, codegen::llvm::entry_name, processor, may_start_thread);
  };
  return {std::move(plan), result_or_abandon(std::move(compile))};
}

bool shows_passes(const Tuning& tuning) { return tuning.dump_ir || tuning.verify_ir || tuning.time_passes; }

Tuning silenced(Tuning tuning) {
  tuning.dump_ir = tuning.verify_ir = tuning.time_passes = false;
  return tuning;
}

class CpuDevice : public Device {
 public:
  explicit CpuDevice(const Options& options)
      : tuning_(options.tuning), uses_cache_(options.use_cache), workers_(options.threads) {}

  Kind kind() const override { return Kind::Cpu; }
  std::string name() const override { return "cpu"; }
  cpu::Workers& workers() { return workers_; }

  std::unique_ptr<Executable> compile(const ir::Kernel& kernel) override {
    const cpu::Target& target = this->target();
    const auto source = std::make_shared<const ir::Kernel>(ir::clone(kernel));
    const cpu::CacheEntry cached(uses_cache_, *source, tuning_, target);
    std::optional<cpu::Code> code = cached.find();
    schedule::cpu::ThreadPlan plan;
    if (!code || shows_passes(tuning_))
      plan =
          result_or_abandon([source, tuning = tuning_, target] { return plan_for(*source, tuning, target); });
    const auto start = std::chrono::steady_clock::now();
    try {
      if (!code) {
        code = generate(std::move(plan), target, may_compile_on_two_threads());
        cached.put(*code);
      }
      std::shared_ptr<void> entry = cpu::loader().load(code->objects, codegen::llvm::entry_name);
      const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
      if (tuning_.time_passes) fmt::print(stderr, "{}: llvm {:.2f} ms\n", kernel.name, time.count());
      const auto text = [source, tuning = silenced(tuning_), target] {
        return text_for(*source, tuning, target);
      };
      return cpu::make_executable(std::move(code->plan), text, std::move(entry), workers_);
    } catch (const std::runtime_error& error) {
      fail(kernel.location, "LLVM could not compile this kernel: {}", error.what());
    }
  }

 private:
  const cpu::Target& target() {
    if (!target_) target_ = cpu::find_target(tuning_.cpu_target);
    if (!target_->runs_here)
      fail("this processor cannot run code for the CPU target `{}`", tuning_.cpu_target);
    return *target_;
  }

  bool may_compile_on_two_threads() const {
#ifdef __SANITIZE_THREAD__
    return false;  // The sanitizer cannot see how LLVM's libraries order their threads.
#else
    return !is_memory_capped() && workers_.count() > 1;
#endif
  }

  Tuning tuning_;
  bool uses_cache_;
  cpu::Workers workers_;
  std::optional<cpu::Target> target_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const Options& options) {
  return std::make_unique<CpuDevice>(options);
}

cpu::Workers& cpu::workers_of(Device& device) { return dynamic_cast<CpuDevice&>(device).workers(); }

}  // namespace qc
