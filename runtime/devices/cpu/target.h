#pragma once

#include "compiler/codegen/llvm/llvm.h"
#include "compiler/schedule/cpu/schedule.h"
#include "runtime/devices/cpu/jit.h"

namespace qc::cpu {

struct Target {
  Processor processor;
  schedule::cpu::Target vectors;
  codegen::llvm::VectorLibrary library;
  bool runs_here = true;
};

// What --cpu-target names.
Target find_target(const std::string& name);

}  // namespace qc::cpu
