#pragma once

#include "compiler/codegen/c/body.h"

namespace qc::codegen {

// The comment above a kernel: its origin, its schedule, its arguments and how to launch it.
std::string print_recipe(const gpu::LaunchPlan& plan, const Symbols& symbols, Dialect dialect);

}  // namespace qc::codegen
