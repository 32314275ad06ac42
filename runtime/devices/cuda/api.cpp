#include "runtime/devices/cuda/api.h"

#include "compiler/support/error.h"
#include "runtime/core/shared_library.h"

namespace qc::cuda {
namespace {

Api open_driver() {
  Api api;
  const SharedLibrary library({"libcuda.so.1"});
  if (!library) {
    api.why_no_device = "NVIDIA's driver (libcuda.so.1) is not installed";
    return api;
  }
  try {
#define QC_CUDA_FIND(name, ...) api.name = library.get<Status(__VA_ARGS__)>(#name);
    QC_CUDA_FUNCTIONS(QC_CUDA_FIND)
#undef QC_CUDA_FIND
    api.why_no_device = "NVIDIA's driver finds none";
    const Status status = api.cuInit(0);
    if (status == no_device || status == stub_library) return api;
    api.check(status, "start");
    api.check(api.cuDriverGetVersion(&api.version), "tell its version");
    api.check(api.cuDeviceGetCount(&api.device_count), "count its devices");
  } catch (const Error& error) {
    api.why_no_device = error.what();
    api.is_broken = true;
  }
  return api;
}

}  // namespace

void Api::check(Status status, std::string_view action) const {
  if (status == success) return;
  const char* text = nullptr;
  cuGetErrorString(status, &text);
  fail("CUDA could not {}: {} (error {})", action, text ? text : "no reason given", status);
}

const Api& api() {
  static const Api opened = open_driver();
  return opened;
}

}  // namespace qc::cuda
