// The part of CUDA's driver API that qc uses, declared here so that building needs no CUDA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace qc::cuda {

using Status = int;
using Address = uint64_t;
using Object = void*;  // A context, module, function or stream.

constexpr Status success = 0;
constexpr Status out_of_memory = 2;
constexpr Status stub_library = 34;
constexpr Status no_device = 100;

enum class Attribute : int {
  ThreadsPerBlock = 1,
  SharedBytesPerBlock = 8,
  WarpSize = 10,
  Multiprocessors = 16,
  MajorVersion = 75,
  MinorVersion = 76,
  RequestedSharedBytesPerBlock = 97,
};

enum class FunctionAttribute : int {
  SharedBytes = 1,
  MostRequestedSharedBytes = 8,
  PercentOfCacheShared = 9,
};

// clang-format off
#define QC_CUDA_FUNCTIONS(X)                                                                                \
  X(cuInit, unsigned flags)                                                                                 \
  X(cuDriverGetVersion, int* version)                                                                       \
  X(cuGetErrorString, Status status, const char** text)                                                     \
  X(cuDeviceGetCount, int* count)                                                                           \
  X(cuDeviceGet, int* device, int ordinal)                                                                  \
  X(cuDeviceGetName, char* name, int size, int device)                                                      \
  X(cuDeviceGetAttribute, int* value, Attribute attribute, int device)                                      \
  X(cuDeviceTotalMem_v2, size_t* bytes, int device)                                                         \
  X(cuDevicePrimaryCtxRetain, Object* context, int device)                                                  \
  X(cuDevicePrimaryCtxRelease_v2, int device)                                                               \
  X(cuCtxGetCurrent, Object* context)                                                                       \
  X(cuCtxSetCurrent, Object context)                                                                        \
  X(cuStreamSynchronize, Object stream)                                                                     \
  X(cuMemAlloc_v2, Address* address, size_t bytes)                                                          \
  X(cuMemFree_v2, Address address)                                                                          \
  X(cuMemAllocHost_v2, void** memory, size_t bytes)                                                         \
  X(cuMemFreeHost, void* memory)                                                                            \
  X(cuMemcpyHtoD_v2, Address to, const void* from, size_t bytes)                                            \
  X(cuMemcpyDtoH_v2, void* to, Address from, size_t bytes)                                                  \
  X(cuMemcpyDtoD_v2, Address to, Address from, size_t bytes)                                                \
  X(cuModuleLoadData, Object* module, const void* image)                                                    \
  X(cuModuleUnload, Object module)                                                                          \
  X(cuModuleGetFunction, Object* function, Object module, const char* name)                                 \
  X(cuFuncGetAttribute, int* value, FunctionAttribute attribute, Object function)                           \
  X(cuFuncSetAttribute, Object function, FunctionAttribute attribute, int value)                            \
  X(cuLaunchKernel, Object function, unsigned groups_x, unsigned groups_y, unsigned groups_z,               \
    unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, Object stream,       \
    const void** arguments, void** extra)
// clang-format on

struct Api {
#define QC_CUDA_MEMBER(name, ...) Status (*name)(__VA_ARGS__) = nullptr;
  QC_CUDA_FUNCTIONS(QC_CUDA_MEMBER)
#undef QC_CUDA_MEMBER

  int version = 0;  // 12040 for CUDA 12.4.
  int device_count = 0;
  std::string why_no_device;
  bool is_broken = false;  // The driver is installed, but does not start.

  void check(Status status, std::string_view action) const;
};

// Opens and starts the driver at the first call. The functions may be used if there is a device.
const Api& api();

// Makes a context current for a while. The thread may belong to a program that has another, or wants none.
class Current {
 public:
  explicit Current(Object context) : context_(context) {
    api().cuCtxGetCurrent(&before_);
    if (before_ != context_) api().cuCtxSetCurrent(context_);
  }
  Current(const Current&) = delete;
  ~Current() {
    if (before_ != context_) api().cuCtxSetCurrent(before_);
  }

 private:
  Object context_;
  Object before_ = nullptr;
};

}  // namespace qc::cuda
