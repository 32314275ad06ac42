#pragma once

#include "runtime/builtins/builtin.h"

namespace qc::interp {

// parallel_do, serial_do and max_block_size.
Builtins launch_functions();

bool launches_kernel(const Builtin& builtin);

}  // namespace qc::interp
