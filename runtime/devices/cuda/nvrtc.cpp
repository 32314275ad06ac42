#include "runtime/devices/cuda/nvrtc.h"

#include <fmt/core.h>

#include <array>

#include "runtime/core/shared_library.h"

namespace qc::cuda {
namespace {

using Program = void*;

const SharedLibrary& nvrtc() {
  static const SharedLibrary library({"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                      "/usr/local/cuda/lib64/libnvrtc.so"});
  return library;
}

template <class... Arguments>
bool call(const char* function, Arguments... arguments) {
  return nvrtc().get<int(Arguments...)>(function)(arguments...) == 0;
}

// NVRTC gives each text through a pair of functions.
std::string fetch(Program program, const std::string& function) {
  size_t size = 0;
  call((function + "Size").c_str(), program, &size);
  std::string text(size, '\0');
  if (size > 0) call(function.c_str(), program, text.data());
  return text;
}

}  // namespace

std::string nvrtc_version() {
  int major = 0, minor = 0;
  return nvrtc() && call("nvrtcVersion", &major, &minor) ? fmt::format("{}.{}", major, minor) : "";
}

Compilation compile(const std::string& source, int architecture) {
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const std::array options{target.c_str(), "--disable-warnings"};
  const char* const* no_headers = nullptr;
  Program program = nullptr;
  if (!call("nvrtcCreateProgram", &program, source.c_str(), "kernel.cu", 0, no_headers, no_headers)) {
    return {.log = "NVRTC could not take the source"};
  }
  Compilation result;
  if (call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data())) {
    result.cubin = fetch(program, "nvrtcGetCUBIN");
  }
  result.log = fetch(program, "nvrtcGetProgramLog");
  std::erase(result.log, '\0');
  call("nvrtcDestroyProgram", &program);
  return result;
}

}  // namespace qc::cuda
