// NVIDIA's run-time compiler. It needs no GPU.
#pragma once

#include <string>

namespace qc::cuda {

// "13.0", or empty if NVRTC is not installed.
std::string nvrtc_version();

struct Compilation {
  std::string cubin;  // Empty on failure.
  std::string log;
};
// `architecture` is 90 for compute capability 9.0. Machine code, because an older driver refuses newer PTX.
Compilation compile(const std::string& source, int architecture);

}  // namespace qc::cuda
