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
    api.check(api.cuInit(0), "start");
    api.check(api.cuDeviceGetCount(&api.device_count), "count its devices");
    api.why_no_device = "NVIDIA's driver finds none";
  } catch (const Error& error) {
    api.why_no_device = error.what();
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
