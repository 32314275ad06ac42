// Finds and opens the GPUs of this machine.
#pragma once

#include "runtime/devices/device.h"

namespace qc {

// `name` is as --device takes it. Throws an Error that says why, if that is absent or cannot be used.
std::unique_ptr<Device> open_gpu(const std::string& name, const Options& options);
// A CUDA one, else an OpenCL one, else null. Each that it passes over adds a sentence to `obstacles`.
std::unique_ptr<Device> open_first_usable_gpu(const Options& options, std::vector<std::string>& obstacles);
// Without starting one. NVIDIA's take blocks as large as the CPU does.
bool may_have_gpu_with_small_blocks();

// Drivers do not survive a fork. Whether this is the child of a process that had opened one, and the Error
// that using a GPU then is.
bool has_lost_gpus();
void require_gpus();

struct DeviceListing {
  std::string name;
  std::string description;  // It ends with the reason, if the device cannot be used.
};
std::vector<DeviceListing> list_devices();

}  // namespace qc
