// OpenCL 1.2 through the ICD loader. No vendor's driver is loaded until one of these is called.
#pragma once

#include "runtime/devices/device.h"

namespace qc {

// GPUs come first, so that opencl:0 is the best there is.
std::vector<DeviceListing> list_opencl_devices();
bool has_opencl_gpu();
// `index` is that of the list.
std::unique_ptr<Device> make_opencl_device(int index, const Options& options);

}  // namespace qc
