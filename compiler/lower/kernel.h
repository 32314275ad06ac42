// Turns a kernel's syntax tree into IR: infers types, inlines calls and splits short vectors into numbers.
#pragma once

#include "compiler/lower/host.h"
#include "compiler/sema/program.h"

namespace qc::lower {

struct KernelRequest {
  int argument_count = 0;  // Roots 1 to argument_count; root 0 is the kernel.
  Shape grid;              // An extent of -1 is unknown.
  Shape block;             // Needed if uses_blocks().
  bool ordered = false;
  bool wide = false;
  Type scalar = Type::F32;
  Location location;        // Of the launch.
  bool is_checked = false;  // By --check.
  bool checks_nan = false;
  bool is_exported = false;  // For another program, whose fault records must keep their layout.
};

// Throws an Error that says why, if the body is not valid in a kernel.
Lowered lower_kernel(Program& program, Host& host, const KernelRequest& request);

// Whether the kernel has a block parameter, or it or a function that it names uses `shared` or `syncthreads`.
bool uses_blocks(Program& program, const ast::Function& kernel);

}  // namespace qc::lower
