#pragma once

#include "runtime/devices/device.h"

namespace qc {

std::unique_ptr<Device> make_cpu_device(const Options& options);

}  // namespace qc
