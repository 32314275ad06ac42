// NVIDIA's run-time compiler. It needs no GPU.
#pragma once

#include <string>

#include "runtime/core/shared_library.h"

namespace qc::cuda {

class Nvrtc {
 public:
  // The first one installed that suits a card and its driver, or an Error that says why none does.
  // `architecture` is 90 for compute capability 9.0, and `driver` is 12040 for CUDA 12.4.
  static Nvrtc choose(int architecture, int driver);

  int major() const { return major_; }
  std::string version() const;  // Such as "13.0".

  struct Compilation {
    std::string cubin;  // Empty on failure.
    std::string log;
  };
  // Machine code, because an older driver refuses newer PTX.
  Compilation compile(const std::string& source) const;

 private:
  explicit Nvrtc(SharedLibrary library);
  void aim_at(int architecture, int driver);

  template <class... Arguments>
  int call(const std::string& function, Arguments... arguments) const {
    return library_.get<int(Arguments...)>(function.c_str())(arguments...);
  }
  std::string fetch(void* program, const std::string& function) const;

  SharedLibrary library_;
  int major_ = 0;
  int minor_ = 0;
  int target_ = 0;
};

}  // namespace qc::cuda
