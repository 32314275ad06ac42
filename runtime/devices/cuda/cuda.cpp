#include "runtime/devices/cuda/cuda.h"

#include "compiler/support/error.h"
#include "runtime/devices/cuda/api.h"
#include "runtime/devices/cuda/nvrtc.h"
#include "runtime/devices/gpu/gpu_device.h"

namespace qc {
namespace {

using cuda::api;
using cuda::Attribute;
using cuda::Current;
using cuda::Object;
using gpu::Handle;

struct Card {
  explicit Card(int index) { api().check(api().cuDeviceGet(&id, index), "find the device"); }

  int attribute(Attribute which) const {
    int value = 0;
    api().check(api().cuDeviceGetAttribute(&value, which, id), "ask the device's limits");
    return value;
  }
  int architecture() const {
    return 10 * attribute(Attribute::MajorVersion) + attribute(Attribute::MinorVersion);
  }
  std::string name() const {
    std::array<char, 256> name{};
    api().cuDeviceGetName(name.data(), name.size() - 1, id);
    return name.data();
  }
  size_t memory_bytes() const {
    size_t bytes = 0;
    api().cuDeviceTotalMem_v2(&bytes, id);
    return bytes;
  }

  int id = 0;
};

class CudaFunction final : public gpu::Function {
 public:
  CudaFunction(Object context, std::string cubin) : context_(context), cubin_(std::move(cubin)) {}
  ~CudaFunction() override {
    const Current current(context_);
    if (module_) api().cuModuleUnload(module_);
  }

  cuda::Status load(const std::string& entry) {
    const Current current(context_);
    cuda::Status status = api().cuModuleLoadData(&module_, cubin_.data());
    if (status == cuda::success) status = api().cuModuleGetFunction(&function_, module_, entry.c_str());
    if (status == cuda::success) leave_some_cache();
    return status;
  }

  void launch(int64_t groups, int threads, std::span<const gpu::RawArgument> arguments) override {
    pointers_.clear();
    for (const gpu::RawArgument& argument : arguments) pointers_.push_back(argument.data);
    const Current current(context_);
    api().check(api().cuLaunchKernel(function_, groups, 1, 1, threads, 1, 1, requested_bytes_, nullptr,
                                     pointers_.data(), nullptr),
                "launch a kernel");
  }

  void request_shared_memory(int64_t bytes) override {
    const Current current(context_);
    requested_bytes_ = static_cast<int>(bytes);
    api().check(api().cuFuncSetAttribute(function_, cuda::FunctionAttribute::MostRequestedSharedBytes,
                                         requested_bytes_),
                "reserve shared memory");
  }

  std::string binary() const override { return cubin_; }

 private:
  // Shared memory is taken from the L1 cache, and the driver takes nearly all if that fits more groups. Loads
  // then have nowhere to land, which costs more than those groups gain. It is a hint, and may be refused.
  void leave_some_cache() const {
    constexpr int much_shared_memory = 20 << 10;
    constexpr int percent = 70;
    int bytes = 0;
    api().cuFuncGetAttribute(&bytes, cuda::FunctionAttribute::SharedBytes, function_);
    if (bytes > much_shared_memory)
      api().cuFuncSetAttribute(function_, cuda::FunctionAttribute::PercentOfCacheShared, percent);
  }

  Object context_;
  std::string cubin_;
  Object module_ = nullptr;
  Object function_ = nullptr;
  int requested_bytes_ = 0;
  std::vector<const void*> pointers_;
};

class CudaDriver final : public gpu::Driver {
 public:
  explicit CudaDriver(int index)
      : card_(index), nvrtc_(cuda::Nvrtc::choose(card_.architecture(), api().version)) {
    constexpr int first_with_double_atomics = 60;
    info_ = {
        .kind = Device::Kind::Cuda,
        .name = fmt::format("cuda:{}", index),
        .identity = fmt::format("{}, sm_{}, NVRTC {}", card_.name(), card_.architecture(), nvrtc_.version()),
        .limits = {.threads = card_.attribute(Attribute::ThreadsPerBlock),
                   .shared_bytes = card_.attribute(Attribute::SharedBytesPerBlock),
                   .requested_shared_bytes = card_.attribute(Attribute::RequestedSharedBytesPerBlock),
                   .argument_bytes = 4096,
                   .compute_units = card_.attribute(Attribute::Multiprocessors),
                   .warp = card_.attribute(Attribute::WarpSize),
                   .has_double = true,
                   .has_wide_atomic_add = card_.architecture() >= first_with_double_atomics},
        .memory_bytes = card_.memory_bytes(),
        .largest_allocation = card_.memory_bytes()};
    api().check(api().cuDevicePrimaryCtxRetain(&context_, card_.id), "open the device");
  }
  ~CudaDriver() override {
    free_mapped_memory();
    api().cuDevicePrimaryCtxRelease_v2(card_.id);
  }

  const cuda::Nvrtc& nvrtc() const { return nvrtc_; }

  Handle allocate(size_t bytes) override {
    const Current current(context_);
    cuda::Address address = 0;
    const cuda::Status status = api().cuMemAlloc_v2(&address, bytes);
    if (status == cuda::out_of_memory) return 0;
    api().check(status, "allocate memory");
    return address;
  }
  void release(Handle memory) noexcept override {
    const Current current(context_);
    api().cuMemFree_v2(memory);
  }

  void upload(Handle to, size_t offset, const std::byte* from, size_t bytes) override {
    call("copy to the device", api().cuMemcpyHtoD_v2, to + offset, from, bytes);
  }
  void download(std::byte* to, Handle from, size_t offset, size_t bytes) override {
    call("copy from the device", api().cuMemcpyDtoH_v2, to, from + offset, bytes);
  }
  void copy(Handle to, Handle from, size_t bytes) override {
    call("copy on the device", api().cuMemcpyDtoD_v2, to, from, bytes);
  }
  void synchronize() override { wait_for(nullptr); }
  void wait_for(Object stream) { call("finish its work", api().cuStreamSynchronize, stream); }

  // With unified addressing, pinned memory has one address for both sides.
  std::span<std::byte> mapped_memory(size_t bytes) override {
    if (bytes <= mapped_.size()) return mapped_;
    free_mapped_memory();
    bytes = std::max(bytes, size_t{1} << 20);
    void* memory = nullptr;
    call("allocate pinned memory", api().cuMemAllocHost_v2, &memory, bytes);
    mapped_ = {static_cast<std::byte*>(memory), bytes};
    return mapped_;
  }

  std::unique_ptr<gpu::Function> build(const std::string& source, const std::string& entry) override {
    cuda::Nvrtc::Compilation compiled = nvrtc_.compile(source);
    if (compiled.cubin.empty()) fail_to_build(entry, compiled.log);
    auto function = std::make_unique<CudaFunction>(context_, std::move(compiled.cubin));
    api().check(function->load(entry), "load a kernel");
    return function;
  }

  std::unique_ptr<gpu::Function> load(const std::string& binary, const std::string& entry) override {
    auto function = std::make_unique<CudaFunction>(context_, binary);
    return function->load(entry) == cuda::success ? std::move(function) : nullptr;
  }

 private:
  template <class Call, class... Arguments>
  void call(std::string_view action, Call function, Arguments... arguments) const {
    const Current current(context_);
    api().check(function(arguments...), action);
  }

  void free_mapped_memory() noexcept {
    const Current current(context_);
    if (!mapped_.empty()) api().cuMemFreeHost(mapped_.data());
    mapped_ = {};
  }

  Card card_;
  cuda::Nvrtc nvrtc_;
  Object context_ = nullptr;
  std::span<std::byte> mapped_;
};

// Opening the card gives the reason, if it does not answer.
std::string describe(int index) {
  try {
    const Card card(index);
    return fmt::format("{} (sm_{}, {} MiB)", card.name(), card.architecture(), card.memory_bytes() >> 20);
  } catch (const Error&) {
    return "a card that does not answer";
  }
}

gpu::Pool& pool_of(Device& device) { return dynamic_cast<gpu::GpuDevice&>(device).pool(); }
CudaDriver& driver_of(Device& device) { return dynamic_cast<CudaDriver&>(pool_of(device).driver()); }

}  // namespace

gpu::Census find_cuda_devices() {
  gpu::Census census{.why_none = Error({}, "there is no CUDA device: " + api().why_no_device,
                                       api().is_broken ? "" : "`qc devices` lists what there is"),
                     .is_broken = api().is_broken};
  for (int index = 0; index < api().device_count; ++index) {
    census.devices.push_back({.name = fmt::format("cuda:{}", index),
                              .description = describe(index),
                              .open = [index] { return std::make_unique<CudaDriver>(index); }});
  }
  return census;
}

int cuda_major(Device& device) { return driver_of(device).nvrtc().major(); }

void wait_for_cuda_stream(Device& device, void* stream) { driver_of(device).wait_for(stream); }

void reserve_cuda_memory(Device& device, Array& array) { pool_of(device).reserve(array).pin(); }

void* cuda_address(Device& device, Array& array, bool will_write) {
  gpu::Block& block = pool_of(device).place(array, will_write);
  block.pin();
  return reinterpret_cast<void*>(block.handle());
}

ArrayPtr wrap_cuda_memory(Device& device, Type type, const Shape& shape, void* address,
                          std::shared_ptr<void> owner) {
  auto array = std::make_shared<Array>(type, shape);
  array->attach(pool_of(device).borrow(reinterpret_cast<Handle>(address), std::move(owner)));
  array->on_device(true);
  return array;
}

}  // namespace qc
