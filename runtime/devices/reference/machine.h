#pragma once

#include "runtime/devices/device.h"
#include "runtime/devices/reference/bytecode.h"

namespace qc::reference {

// Runs every position of one launch.
void run(const Bytecode& kernel, const LaunchArguments& arguments, bool check);

}  // namespace qc::reference
