#include <fmt/core.h>

#include <set>
#include <sstream>

#include "compiler/codegen/c/spelling.h"
#include "compiler/codegen/llvm/llvm.h"
#include "runtime/cli/export.h"
#include "runtime/devices/cpu/target.h"

namespace qc::cli {
namespace {

// The cpu device makes a module of each kernel. In one file they need names, and each declaration once.
std::string joined(std::span<const NativeKernel> kernels, std::string_view linkage) {
  const std::string entry = fmt::format("define void @{}", codegen::llvm::entry_name);
  std::set<std::string> declarations;
  std::string text;
  for (const NativeKernel& kernel : kernels) {
    std::istringstream module(kernel.code);
    for (std::string line; std::getline(module, line);) {
      if (line.starts_with(entry))
        line.replace(0, entry.size(), fmt::format("define {}void @{}", linkage, kernel.symbol));
      const bool is_shared = line.starts_with("declare") || line.starts_with("define internal");
      if (!is_shared || declarations.insert(line).second) text += line + "\n";
    }
  }
  return text;
}

}  // namespace

std::vector<NativeKernel> native_kernels(Kernels kernels, const Options& options) {
  const cpu::Target target = cpu::find_target(options.tuning.cpu_target);
  schedule::cpu::Target vectors = target.vectors;
  vectors.has_device = false;
  codegen::Names names;
  std::vector<NativeKernel> natives;
  for (const lower::StaticKernel& each : kernels) {
    NativeKernel& native = natives.emplace_back();
    native.plan = schedule::cpu::schedule(transform::Passes(options.tuning), each.kernel, vectors);
    native.code = codegen::llvm::print(native.plan, target.library);
    const size_t hash =
        std::hash<std::string>()(target.processor.name + target.processor.features + native.code);
    native.symbol = names.take(fmt::format("qc_{}_{:016x}", each.kernel.name, hash));
  }
  return natives;
}

std::string llvm_text(Kernels kernels, const Options& options) {
  std::vector<NativeKernel> natives = native_kernels(kernels, options);
  codegen::Names names;
  for (NativeKernel& native : natives) native.symbol = names.take_for_kernel(native.plan.kernel.name);
  return joined(natives, "");
}

// Weak, as two files that import one kernel both define it.
std::string object_file(Kernels kernels, const Options& options) {
  return cpu::code_generator().compile(joined(native_kernels(kernels, options), "weak_odr "),
                                       cpu::find_target(options.tuning.cpu_target).processor);
}

}  // namespace qc::cli
