#pragma once

#include "runtime/devices/device.h"
#include "runtime/devices/reference/bytecode.h"

namespace qc::reference {

// Runs every position of one launch.
enum class Checks : uint8_t { None, Memory, MemoryAndNan };

void run(const Bytecode& kernel, const LaunchArguments& arguments, Checks checks);

}  // namespace qc::reference
