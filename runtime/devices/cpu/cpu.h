#pragma once

#include "runtime/devices/device.h"

namespace qc {

std::unique_ptr<Device> make_cpu_device(const Options& options);

// The LLVM IR that the device would run for `kernel`.
std::string cpu_code(const ir::Kernel& kernel, const Options& options);

}  // namespace qc
