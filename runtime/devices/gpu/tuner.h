#pragma once

#include "runtime/devices/gpu/variant.h"

namespace qc::gpu {

// The seconds that each variant of a kernel takes on the launch's own data. They write to copies, so the
// arrays stay as they are. Gives nothing if there is no room for the copies.
std::vector<double> time_variants(GpuDevice& device, std::span<Variant* const> variants,
                                  const LaunchArguments& arguments);

}  // namespace qc::gpu
