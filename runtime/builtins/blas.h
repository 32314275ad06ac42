#pragma once

#include <mutex>

#include "runtime/core/shared_library.h"

namespace qc {

// Hold one while calling OpenBLAS, or LAPACK, which runs on it. OpenBLAS tries for ever to map its buffers
// and exits if malloc fails, so this throws an Error unless there is memory for both.
class BlasCall {
 public:
  // `bytes` is what the routine allocates in proportion to its arguments.
  explicit BlasCall(size_t bytes = 0);

  static const SharedLibrary& library();

 private:
  std::unique_lock<std::mutex> turn_;
};

}  // namespace qc
