#include "runtime/devices/open_device.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "runtime/core/environment.h"
#include "runtime/devices/cpu/thread_pool.h"
#include "runtime/devices/cuda/cuda.h"
#include "runtime/devices/gpu/gpu_device.h"
#include "runtime/devices/opencl/opencl.h"

namespace qc {
namespace {

std::atomic<bool> has_opened_gpu;
bool is_forked_with_gpu = false;
// At load time, since a fork that is already waiting for a call to end would skip a later handler.
[[maybe_unused]] const int watches_forks =
    pthread_atfork(nullptr, nullptr, [] { is_forked_with_gpu = has_opened_gpu; });

bool exists(const char* file) { return access(file, F_OK) == 0; }

// Asking OpenCL loads every vendor's driver, which can take longer than a whole run on the CPU.
bool may_have_opencl_gpu() {
  constexpr std::array files{"/dev/dri", "/dev/nvidiactl", "/dev/kfd",
                             "/dev/dxg", "/dev/mali0",     "/dev/kgsl-3d0"};
  return std::ranges::any_of(files, exists) || !environment("OCL_ICD_VENDORS").empty() ||
         !environment("OCL_ICD_FILENAMES").empty();
}

std::unique_ptr<gpu::Driver> driver_of(const gpu::Candidate& candidate) {
  has_opened_gpu = true;
  return candidate.open();
}

std::string reason(const Error& error) {
  const Diagnostic& diagnostic = error.diagnostics.front();
  return diagnostic.fix.empty() ? diagnostic.message : diagnostic.message + "; " + diagnostic.fix;
}

// The N of "KIND:N", or 0 for "KIND".
std::optional<int> device_index(std::string_view name, std::string_view kind) {
  if (name == kind) return 0;
  if (!name.starts_with(kind) || name[kind.size()] != ':') return std::nullopt;
  int index = -1;
  const char* end = name.data() + name.size();
  const bool is_number = std::from_chars(name.data() + kind.size() + 1, end, index).ptr == end;
  return is_number && index >= 0 ? std::optional(index) : std::nullopt;
}

}  // namespace

std::unique_ptr<Device> open_gpu(const std::string& name, const Options& options) {
  const std::optional<int> on_cuda = device_index(name, "cuda");
  const std::optional<int> index = on_cuda ? on_cuda : device_index(name, "opencl");
  if (!index) {
    throw Error({}, fmt::format("there is no device `{}`", name),
                "use auto, cpu, opencl[:N], cuda[:N] or reference");
  }
  require_gpus();
  const gpu::Census census = on_cuda ? find_cuda_devices() : find_opencl_devices();
  if (census.devices.empty()) throw Error(*census.why_none);
  if (*index >= std::ssize(census.devices))
    throw Error({}, fmt::format("there is no device {}", name), "`qc devices` lists them");
  const gpu::Candidate& candidate = census.devices[*index];
  try {
    return std::make_unique<gpu::GpuDevice>(driver_of(candidate), options);
  } catch (Error& error) {
    error.first().message = fmt::format("{} cannot be used: {}", candidate.name, error.what());
    throw;
  }
}

std::unique_ptr<Device> open_first_usable_gpu(const Options& options, std::vector<std::string>& obstacles) {
  const auto first_of = [&](const gpu::Census& census) -> std::unique_ptr<Device> {
    if (census.is_broken) obstacles.push_back(reason(*census.why_none));
    for (const gpu::Candidate& candidate : census.devices) {
      try {
        if (!candidate.is_gpu) continue;
        std::unique_ptr<gpu::Driver> driver = driver_of(candidate);
        if (options.scalar == Type::F64 && !driver->info().limits.has_double)
          fail("it has no doubles, which --double needs");
        return std::make_unique<gpu::GpuDevice>(std::move(driver), options);
      } catch (const Error& error) {
        obstacles.push_back(fmt::format("{} cannot be used: {}", candidate.name, reason(error)));
      }
    }
    return nullptr;
  };
  if (has_lost_gpus()) return nullptr;
  std::unique_ptr<Device> device = first_of(find_cuda_devices());
  return device || !may_have_opencl_gpu() ? std::move(device) : first_of(find_opencl_devices());
}

bool may_have_gpu_with_small_blocks() { return !exists("/dev/nvidiactl") && may_have_opencl_gpu(); }

bool has_lost_gpus() { return is_forked_with_gpu; }

void require_gpus() {
  if (!has_lost_gpus()) return;
  throw Error({}, "OpenCL and CUDA do not work in a process that was forked after they were opened",
              "start the process anew (multiprocessing's \"spawn\"), or load the program for the cpu device");
}

std::vector<DeviceListing> list_devices() {
  std::vector<DeviceListing> listings;
  const auto list = [&](const char* kind, const gpu::Census& census) {
    if (census.is_broken) listings.push_back({kind, reason(*census.why_none)});
    for (const gpu::Candidate& candidate : census.devices) {
      listings.push_back({candidate.name, candidate.description});
      std::string& description = listings.back().description;
      try {
        if (!has_lost_gpus() && !driver_of(candidate)->info().limits.has_double)
          description += "; has no doubles";
      } catch (const Error& error) {
        description += "; cannot be used: " + reason(error);
      }
    }
  };
  list("cuda", find_cuda_devices());
  list("opencl", find_opencl_devices());
  listings.push_back({"cpu", fmt::format("this processor, through LLVM ({} threads)", cpu::usable_cores())});
  listings.push_back({"reference", "runs everything as written and in order, slowly"});
  return listings;
}

bool Device::is_sure_to_hold(size_t bytes) const {
  static const auto physical = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes < physical / 2;
}

}  // namespace qc
