// OpenCL 1.2 through the ICD loader. No vendor's driver is loaded until its devices are asked for.
#pragma once

#include "runtime/devices/gpu/driver.h"

namespace qc {

// GPUs come first, so that opencl:0 is the best there is.
gpu::Census find_opencl_devices();

}  // namespace qc
