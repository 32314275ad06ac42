// Prints GPU plans as OpenCL C 1.2 or CUDA C. The two differ in a few keywords and in their preludes.
#pragma once

#include "compiler/schedule/gpu/plan.h"

namespace qc::codegen {

enum class Dialect : uint8_t { OpenCl, Cuda };

struct CSource {
  std::string text;
  std::vector<std::string> entries;  // The name of each plan's kernel function.
};

CSource print_c(std::span<const gpu::LaunchPlan> plans, Dialect dialect);

}  // namespace qc::codegen
