#include <algorithm>
#include <charconv>
#include <filesystem>
#include <thread>

#include <unistd.h>
#include "compiler/support/error.h"

#include "runtime/devices/cpu/cpu.h"
#include "runtime/devices/cuda/cuda.h"
#include "runtime/devices/opencl/opencl.h"
#include "runtime/devices/reference/reference.h"

namespace qc {
namespace {

// Asking OpenCL loads every vendor's driver, which can take longer than a whole run on the CPU.
bool has_gpu_device_file() {
  constexpr std::array files{"/dev/dri", "/dev/nvidiactl", "/dev/kfd",
                             "/dev/dxg", "/dev/mali0",     "/dev/kgsl-3d0"};
  return std::ranges::any_of(files, [](const char* file) {
    std::error_code ignored;
    return std::filesystem::exists(file, ignored);
  });
}

std::unique_ptr<Device> open_best_device(const Options& options) {
  if (has_cuda()) return make_cuda_device(0, options);
  if (has_gpu_device_file() && has_opencl_gpu()) return make_opencl_device(0, options);
  return make_cpu_device(options);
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

std::unique_ptr<Device> open_device(const Options& options) {
  const std::string& name = options.device;
  if (options.check || name == "reference") return make_reference_device(options);
  if (name == "auto") return open_best_device(options);
  if (name == "cpu") return make_cpu_device(options);
  if (const auto index = device_index(name, "cuda")) return make_cuda_device(*index, options);
  if (const auto index = device_index(name, "opencl")) return make_opencl_device(*index, options);
  throw Error({}, fmt::format("there is no device `{}`", name),
              "use auto, cpu, opencl[:N], cuda[:N] or reference");
}

std::vector<DeviceListing> list_devices() {
  std::vector<DeviceListing> listings = list_cuda_devices();
  for (DeviceListing& listing : list_opencl_devices()) listings.push_back(std::move(listing));
  listings.push_back(
      {"cpu", fmt::format("this processor, through LLVM ({} threads)", std::thread::hardware_concurrency())});
  listings.push_back({"reference", "runs everything as written and in order, slowly"});
  return listings;
}

bool Device::is_sure_to_hold(size_t bytes) const {
  static const auto physical = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes < physical / 2;
}

}  // namespace qc
