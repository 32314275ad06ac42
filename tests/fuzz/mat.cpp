#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/loading.h"

extern "C" const qc::OpenContainer qc_open_mat;

static void check(std::string_view bytes) {
  static const int descriptor = memfd_create("mat", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) std::abort();
  const qc::InputFile file(fmt::format("/proc/self/fd/{}", descriptor));
  qc::SmallLoading loading;
  loading.pick(qc_open_mat(file, loading), "");
}

QC_FUZZ(check)
