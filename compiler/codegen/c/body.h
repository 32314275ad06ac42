#pragma once

#include "compiler/codegen/c/spelling.h"

namespace qc::codegen {

// What a kernel's parameters and buffers are called in C.
struct Symbols {
  Symbols(const gpu::LaunchPlan& plan, Names file_names);

  Names names;
  std::vector<std::string> params;
  std::vector<std::string> buffers;
};

// The declarations and statements between a kernel's braces.
std::string print_body(const gpu::LaunchPlan& plan, Symbols symbols, Dialect dialect);

}  // namespace qc::codegen
