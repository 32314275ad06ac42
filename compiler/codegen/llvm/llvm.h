// Prints a scheduled kernel as LLVM IR text. The module defines
//
//   void kernel(const int64_t* params, void* const* buffers, Hooks* hooks)
//
// where each parameter is as Number::integer holds it.
#pragma once

#include <atomic>

#include "compiler/schedule/cpu/schedule.h"

namespace qc::codegen::llvm {

constexpr const char* entry_name = "kernel";

struct Hooks {
  // A Fault or a Print, with its operands as the parameters are.
  void (*report)(Hooks* hooks, int site, bool is_fault, const int64_t* values, int count);
  // Long loops return when this is set.
  const std::atomic<bool>* stop;
};

using Entry = void(const int64_t* params, void* const* buffers, Hooks* hooks);

// The letters in the names of the C library's functions on vectors of 16, 32, ... bytes, as far as it has
// them.
using VectorLibrary = std::string_view;

// A line that starts with `declare` or `define internal` is whole, and the same in every module that has it.
std::string print(const schedule::cpu::ThreadPlan& plan, VectorLibrary library);

}  // namespace qc::codegen::llvm
