// A job on a GPU, by the kernels in kernels/. They need operations on warps and on the bits of floats, which
// the language does not have.
#pragma once

#include <map>

#include "runtime/devices/gpu/gpu_device.h"
#include "runtime/order/job.h"

namespace qc::order {

// Whether the device has the features and the memory.
bool suits_gpu(const Job& job, const gpu::GpuDevice& device);

// The kernels that one device has compiled.
class GpuKernels {
 public:
  explicit GpuKernels(const gpu::GpuDevice& device) : pool_(device.shared_pool()) {}

  // `definitions` come before the text of kernels/NAME.cl.
  gpu::Function& find(gpu::GpuDevice& device, const std::string& name, const std::string& definitions);

 private:
  std::shared_ptr<gpu::Pool> pool_;  // Keeps the driver for as long as the functions need it.
  std::map<std::string, std::unique_ptr<gpu::Function>> functions_;
};

// May return before the work is done.
void run_on_gpu(const Job& job, Array& source, Array& result, gpu::GpuDevice& device, GpuKernels& kernels);

}  // namespace qc::order
