// Reads what a launch left for the host: partial outputs, faults and printed lines.
#pragma once

#include "runtime/devices/gpu/gpu_device.h"

namespace qc::gpu {

// Fills in the outputs that `argument` carries, from a row of partial results for each group.
void combine_partials(const LaunchPlan& plan, const Argument& argument, const std::byte* partials,
                      int64_t groups, std::span<Number> outputs);

// Waits for the launch, and leaves the counters zero for the next.
std::array<uint32_t, counter_count> take_counters(GpuDevice& device);

// Prints the launch's lines, then throws its fault if it had one.
void deliver_reports(GpuDevice& device, const LaunchPlan& plan, std::span<const Number> params);

}  // namespace qc::gpu
