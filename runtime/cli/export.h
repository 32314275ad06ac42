// What `qc compile` writes so that another program can call kernels without qc.
#pragma once

#include "compiler/codegen/c/source.h"
#include "compiler/infer/static_host.h"
#include "compiler/schedule/cpu/schedule.h"
#include "runtime/core/options.h"

namespace qc::cli {

using Kernels = std::span<const lower::StaticKernel>;

// object.cpp
struct NativeKernel {
  schedule::cpu::ThreadPlan plan;
  std::string code;    // LLVM IR.
  std::string symbol;  // Follows from the code, so a header does not link with a stale object.
};
std::vector<NativeKernel> native_kernels(Kernels kernels, const Options& options);
std::string llvm_text(Kernels kernels, const Options& options);
std::string object_file(Kernels kernels, const Options& options);

// header.cpp: a C function for each kernel of the object file, whose name begins with `prefix`.
std::string header_text(Kernels kernels, const Options& options, const std::string& prefix);

// manifest.cpp: JSON that says how to launch each of the plans.
std::string manifest_text(Kernels kernels, std::span<const gpu::LaunchPlan> plans, codegen::Dialect dialect);

}  // namespace qc::cli
