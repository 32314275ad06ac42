#pragma once

#include "runtime/devices/device.h"

namespace qc {

// device.compile(kernel). Under a Profile the compilation and each run are timed, and a run waits for the
// device.
std::unique_ptr<Executable> compile_timed(Device& device, const ir::Kernel& kernel);

}  // namespace qc
