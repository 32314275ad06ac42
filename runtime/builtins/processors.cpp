#include "runtime/builtins/processors.h"

#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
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

HostThreads::HostThreads(Context& context, int64_t elements)
    : context_(elements >= threshold::large_count() &&
                       context.launcher().host_device().kind() == Device::Kind::Cpu
                   ? &context
                   : nullptr) {}

int HostThreads::count() const {
  return context_ ? cpu::workers_of(context_->launcher().host_device()).count() : 1;
}

void HostThreads::run(int64_t chunks, const std::function<void(int64_t, int)>& task) const {
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto guarded = [&](int64_t chunk, int thread) {
    if (has_failed) return;
    try {
      poll_interrupt();
      task(chunk, thread);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  if (context_ && chunks > 1) {
    cpu::workers_of(context_->launcher().host_device()).run(chunks, guarded);
  } else {
    for (int64_t chunk = 0; chunk < chunks; ++chunk) guarded(chunk, 0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace qc
