// What a library function needs to know of the hardware, to choose an algorithm and to run it.
#pragma once

#include <functional>

#include "runtime/builtins/builtin.h"

namespace qc {

// Whether kernels run on a GPU, where moving an array to the host costs more than most work on it.
bool runs_on_gpu(Context& context);
bool kernels_have_doubles(Context& context);

// The threads of the host, as --threads allows them.
class HostThreads {
 public:
  // Little work stays with the caller, and opens no device.
  HostThreads(Context& context, int64_t elements);

  int count() const;
  // Calls `task` for each chunk, until one throws or Ctrl-C is pressed. No two calls that overlap get the
  // same thread, a number below both count() and `chunks`.
  void run(int64_t chunks, const std::function<void(int64_t chunk, int thread)>& task) const;

 private:
  Context* context_;  // Null if the caller works alone.
};

}  // namespace qc
