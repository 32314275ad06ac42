// CUDA through the driver API and NVRTC. Work goes to the default stream of the device's primary context,
// which PyTorch and CuPy use as well.
#pragma once

#include "runtime/devices/gpu/driver.h"

namespace qc {

gpu::Census find_cuda_devices();

// For other CUDA libraries; `device` is of Kind::Cuda.

// The major version of the toolkit whose NVRTC was found to suit the card.
int cuda_major(Device& device);
void wait_for_cuda_stream(Device& device, void* stream);
// Takes the memory that cuda_address() will need, without waiting for the elements. Throws if there is none.
void reserve_cuda_memory(Device& device, Array& array);
// The address of the array's elements on the device, brought up to date. It holds while the array lives.
void* cuda_address(Device& device, Array& array, bool will_write);
// An array over dense device memory that `owner` keeps alive.
ArrayPtr wrap_cuda_memory(Device& device, Type type, const Shape& shape, void* address,
                          std::shared_ptr<void> owner);

}  // namespace qc
