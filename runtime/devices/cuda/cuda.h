// CUDA through the driver API and NVRTC. Work goes to the default stream of the device's primary context,
// which PyTorch and CuPy use as well.
#pragma once

#include "runtime/devices/device.h"

namespace qc {

std::vector<DeviceListing> list_cuda_devices();
// Whether there is a GPU, and NVRTC to compile for it.
bool has_cuda();
std::unique_ptr<Device> make_cuda_device(int index, const Options& options);

// For other CUDA libraries; `device` is of Kind::Cuda.

// The address of the array's elements on the device, brought up to date. It holds while the array lives.
void* cuda_address(Device& device, Array& array, bool will_write);
// An array over dense device memory that `owner` keeps alive.
ArrayPtr wrap_cuda_memory(Device& device, Type type, const Shape& shape, void* address,
                          std::shared_ptr<void> owner);

}  // namespace qc
