#include "runtime/devices/cuda/nvrtc.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "compiler/support/error.h"
#include "runtime/devices/cuda/toolkit.h"

namespace qc::cuda {
namespace {

constexpr std::array files{"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};

// The package of the newest CUDA that has the card, and that the driver knows.
std::string advice(int architecture, int driver) {
  const int newest = architecture >= 75 ? 13 : architecture >= 50 ? 12 : 11;
  const int major = std::min(newest, driver / 1000);
  if (major < 11) return "install a newer driver from NVIDIA";
  return fmt::format("`pip install nvidia-cuda-nvrtc{}` installs one that suits",
                     major == 13 ? "" : fmt::format("-cu{}", major));
}

}  // namespace

Nvrtc::Nvrtc(SharedLibrary library) : library_(std::move(library)) { call("nvrtcVersion", &major_, &minor_); }

Nvrtc Nvrtc::choose(int architecture, int driver) {
  std::vector<std::string> reasons;
  for (const char* file : files) {
    for (const std::filesystem::path place : places_of(file)) {
      SharedLibrary library({place});
      if (!library) continue;
      try {
        Nvrtc nvrtc(std::move(library));
        nvrtc.aim_at(architecture, driver);
        // NVRTC opens this by its name alone, which works for pip's copy only once it is loaded.
        const SharedLibrary builtins({place.parent_path() / ("libnvrtc-builtins.so." + nvrtc.version())});
        return nvrtc;
      } catch (const Error& error) {
        if (std::ranges::count(reasons, error.what()) == 0) reasons.emplace_back(error.what());
      }
    }
  }
  if (reasons.empty()) reasons.emplace_back("it needs NVRTC (libnvrtc.so), which was not found");
  throw Error({}, fmt::format("{}", fmt::join(reasons, ", and ")), advice(architecture, driver));
}

// A driver loads the machine code of its own major version and of earlier ones. A card runs that for its own
// architecture, and for earlier ones with the same major number.
void Nvrtc::aim_at(int architecture, int driver) {
  if (major_ > driver / 1000) {
    fail("NVRTC {} is too new for the driver, which has CUDA {}.{}", version(), driver / 1000,
         driver % 1000 / 10);
  }
  int count = 0;
  call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> supported(count);
  call("nvrtcGetSupportedArchs", supported.data());
  for (const int target : supported) {
    if (target / 10 == architecture / 10 && target <= architecture) target_ = std::max(target_, target);
  }
  if (target_ == 0) fail("NVRTC {} does not compile for sm_{}", version(), architecture);
}

std::string Nvrtc::version() const { return fmt::format("{}.{}", major_, minor_); }

// NVRTC gives each text through a pair of functions.
std::string Nvrtc::fetch(void* program, const std::string& function) const {
  size_t size = 0;
  call(function + "Size", program, &size);
  std::string text(size, '\0');
  if (size > 0) call(function, program, text.data());
  return text;
}

Nvrtc::Compilation Nvrtc::compile(const std::string& source) const {
  const std::string target = fmt::format("--gpu-architecture=sm_{}", target_);
  const std::array options{target.c_str(), "--disable-warnings"};
  const char* const* no_headers = nullptr;
  void* program = nullptr;
  if (call("nvrtcCreateProgram", &program, source.c_str(), "kernel.cu", 0, no_headers, no_headers) != 0)
    return {.log = "NVRTC could not take the source"};
  Compilation result;
  const int status = call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  if (status == 0) result.cubin = fetch(program, "nvrtcGetCUBIN");
  result.log = fetch(program, "nvrtcGetProgramLog");
  std::erase(result.log, '\0');
  if (result.log.empty()) result.log = fmt::format("NVRTC gave the status {}, and no log", status);
  call("nvrtcDestroyProgram", &program);
  return result;
}

}  // namespace qc::cuda
