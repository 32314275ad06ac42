#include "runtime/builtins/processors.h"

#include <map>

#include "compiler/support/thresholds.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/devices/gpu/gpu_device.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

const gpu::Limits* gpu_limits(Context& context) {
  const auto* device = dynamic_cast<const gpu::GpuDevice*>(&context.launcher().device());
  return device ? &device->info().limits : nullptr;
}

}  // namespace

bool runs_on_gpu(Context& context) {
  const gpu::Limits* limits = gpu_limits(context);
  return limits && (!limits->is_cpu || threshold::library_kernels_on_cpu() != 0);
}

bool kernels_have_doubles(Context& context) {
  const gpu::Limits* limits = gpu_limits(context);
  return !limits || limits->has_double;
}

void expect_work(Context& context, std::string_view job, double instructions, size_t bytes) {
  auto& histories = context.state<std::map<std::string, DeviceChoice::History>>();
  context.launcher().devices().expect({instructions, static_cast<double>(bytes)},
                                      histories[std::string(job)]);
}

cpu::Team host_team(Context& context, int64_t elements) {
  if (elements < threshold::large_count()) return cpu::Team();
  Device& device = context.launcher().devices().host();
  return cpu::Team(device.kind() == Device::Kind::Cpu ? &cpu::workers_of(device) : nullptr);
}

}  // namespace qc
