#include "runtime/builtins/blas.h"

#include <sched.h>

#include <optional>
#include <vector>

#include "runtime/core/host_memory.h"

namespace qc {
namespace {

constexpr size_t code_bytes = size_t{64} << 20;
constexpr size_t buffer_bytes = size_t{129} << 20;  // For each thread, the caller included.
constexpr size_t thread_bytes = size_t{80} << 20;   // A stack, and an arena of malloc.
constexpr size_t call_bytes = size_t{16} << 20;

// Keeps the calling thread on its present core for a while.
class OnOneCore {
 public:
  explicit OnOneCore(const cpu_set_t& allowed) : allowed_(allowed) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  OnOneCore(const OnOneCore&) = delete;
  OnOneCore& operator=(const OnOneCore&) = delete;
  ~OnOneCore() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_;
};

// As it loads, OpenBLAS starts a thread for each core that its caller may run on.
SharedLibrary open_with_affordable_threads() {
  require_room(code_bytes + buffer_bytes + call_bytes, "OpenBLAS");
  cpu_set_t allowed;
  // Twice the buffers, as its threads may map theirs while map_buffers() holds as many.
  const bool is_short = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                        !has_room(code_bytes + CPU_COUNT(&allowed) * (2 * buffer_bytes + thread_bytes));
  std::optional<OnOneCore> confined;
  if (is_short) confined.emplace(allowed);
  return SharedLibrary::plugin("openblas");
}

// It keeps a buffer that is freed, so after this it maps none, however little memory is left by then.
void map_buffers(const SharedLibrary& library) {
  const auto threads = library.find<int()>("openblas_get_num_threads");
  const auto take = library.find<void*(int)>("blas_memory_alloc");
  const auto give_back = library.find<void(void*)>("blas_memory_free");
  if (!threads || !take || !give_back) return;
  std::vector<void*> buffers;
  while (std::ssize(buffers) < threads() && has_room(buffer_bytes)) buffers.push_back(take(0));
  for (void* buffer : buffers) give_back(buffer);
}

}  // namespace

BlasCall::BlasCall(size_t bytes) {
  // Callers that overlap would need a buffer each.
  static std::mutex turns;
  if (is_memory_capped()) turn_ = std::unique_lock(turns);
  library();
  require_room(bytes + call_bytes, "OpenBLAS");
}

const SharedLibrary& BlasCall::library() {
  static const SharedLibrary instance = [] {
    SharedLibrary opened = open_with_affordable_threads();
    map_buffers(opened);
    return opened;
  }();
  return instance;
}

}  // namespace qc
