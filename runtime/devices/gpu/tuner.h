#pragma once

#include "runtime/devices/gpu/variant.h"

namespace qc::gpu {

// Times the variants of a kernel on the launch's own data. They write to copies, so the arrays stay as they
// are. Gives nothing if there is no room for the copies.
std::optional<size_t> find_fastest(GpuDevice& device, std::span<Variant* const> variants,
                                   const LaunchArguments& arguments);

}  // namespace qc::gpu
