#include "runtime/devices/opencl/opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/host_memory.h"

namespace qc {
namespace {

using gpu::Handle;

constexpr cl_uint nvidia = 0x10DE;  // Its OpenCL takes inline PTX, which has shuffles.

template <auto release>
struct Releaser {
  template <class Object>
  void operator()(Object* object) const {
    release(object);
  }
};
template <class Pointer, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, Releaser<release>>;
using Program = Owned<cl_program, clReleaseProgram>;

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY;
}

void check(cl_int status, std::string_view action, std::string_view other_cause = "") {
  if (status == CL_SUCCESS) return;
  fail("OpenCL could not {}: error {}{}", action, status,
       is_out_of_memory(status) ? fmt::format(" (out of resources{})", other_cause) : "");
}

// `query` has the last three parameters of OpenCL's clGet...Info functions.
template <class Query>
std::string text_of(const Query& query) {
  size_t size = 0;
  query(0, nullptr, &size);
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

std::string text_property(cl_device_id device, cl_device_info name) {
  return text_of([&](auto... rest) { return clGetDeviceInfo(device, name, rest...); });
}

template <class Value>
Value property(cl_device_id device, cl_device_info name) {
  Value value{};
  clGetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

bool is_gpu(cl_device_id device) {
  return property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
}

// Why qc cannot use the device.
std::optional<std::string> flaw_of(cl_device_id device) {
  for (const cl_device_info which : {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION}) {
    const std::string version = text_property(device, which);
    for (const std::string_view old : {"OpenCL 1.0", "OpenCL 1.1", "OpenCL C 1.0", "OpenCL C 1.1"}) {
      if (version.starts_with(old)) return fmt::format("its driver has {}, and qc needs 1.2", old);
    }
  }
  if (!property<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "its driver says that it is not available";
  if (!property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) return "its driver has no compiler";
  return std::nullopt;
}

// Under a memory cap PoCL hangs or crashes as it loads LLVM, starts a thread for each core, or compiles.
constexpr size_t compiler_bytes = size_t{128} << 20;
constexpr size_t binary_bytes = size_t{256} << 20;  // Its buffer for a binary of any size.
std::atomic<bool> are_drivers_loaded;

size_t loading_bytes() { return (size_t{384} + size_t{96} * std::thread::hardware_concurrency()) << 20; }

// A machine with no platform, or a platform with no device, answers with an error and a count of 0.
std::vector<cl_device_id> find_devices() {
  are_drivers_loaded = true;
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data() + devices.size() - count, nullptr);
  }
  std::ranges::stable_sort(devices, {}, [](cl_device_id device) {
    return std::pair(!is_gpu(device), flaw_of(device).has_value());
  });
  return devices;
}

gpu::Driver::Info describe(cl_device_id device, int index) {
  std::array<size_t, 16> item_sizes{};
  clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes.data(), nullptr);
  const size_t threads = std::min(item_sizes[0], property<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  // Drivers keep a few bytes of it for themselves, and PoCL puts it on a thread's stack.
  const auto shared_bytes =
      std::min<cl_ulong>(property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 64 << 10) - 64;
  return {
      .kind = Device::Kind::OpenCl,
      .name = fmt::format("opencl:{}", index),
      .identity =
          fmt::format("{}, {}, {}", text_property(device, CL_DEVICE_NAME),
                      text_property(device, CL_DEVICE_VERSION), text_property(device, CL_DRIVER_VERSION)),
      .limits = {.threads = static_cast<int>(threads),
                 .shared_bytes = static_cast<int64_t>(shared_bytes),
                 .argument_bytes = static_cast<int64_t>(
                     std::min<size_t>(property<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE), 4096)),
                 .compute_units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
                 .warp = property<cl_uint>(device, CL_DEVICE_VENDOR_ID) == nvidia ? 32 : 0,
                 .has_double = property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
                 .is_cpu = !is_gpu(device)},
      .memory_bytes = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_allocation = property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

cl_mem buffer(Handle handle) { return reinterpret_cast<cl_mem>(handle); }

class OpenClDriver final : public gpu::Driver {
 public:
  OpenClDriver(cl_device_id device, int index) : device_(device) {
    if (const std::optional<std::string> flaw = flaw_of(device)) throw Error(*flaw);
    info_ = describe(device, index);
    cl_int status = CL_SUCCESS;
    context_.reset(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
    check(status, "open the device");
    queue_.reset(clCreateCommandQueue(context_.get(), device, 0, &status));
    check(status, "make a queue");
    if (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
      build_options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    // Oclgrind cannot track unwritten values through what its own optimiser emits.
    if (info_.identity.starts_with("Oclgrind")) build_options_ += " -cl-opt-disable -DQC_CHECKS_RACES";
  }
  ~OpenClDriver() override { clFinish(queue_.get()); }

  Handle allocate(size_t bytes) override {
    if (info_.limits.is_cpu && !has_room(bytes + compiler_bytes)) return 0;
    cl_int status = CL_SUCCESS;
    Owned<cl_mem, clReleaseMemObject> memory(
        clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status));
    // Drivers take the memory at first use; this is one that can be recovered from.
    if (cl_mem created = memory.get(); created && !info_.limits.is_cpu) {
      status = clEnqueueMigrateMemObjects(queue_.get(), 1, &created, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                          0, nullptr, nullptr);
    }
    if (is_out_of_memory(status)) return 0;
    check(status, "allocate memory");
    return reinterpret_cast<Handle>(memory.release());
  }
  void release(Handle memory) noexcept override {
    clFinish(queue_.get());  // Else the memory would still be taken when the pool counts it as free.
    clReleaseMemObject(buffer(memory));
  }

  void upload(Handle to, size_t offset, const std::byte* from, size_t bytes) override {
    check(clEnqueueWriteBuffer(queue_.get(), buffer(to), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
          "copy to the device");
  }
  void download(std::byte* to, Handle from, size_t offset, size_t bytes) override {
    check_results(
        clEnqueueReadBuffer(queue_.get(), buffer(from), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
        "copy from the device");
  }
  void copy(Handle to, Handle from, size_t bytes) override {
    check(clEnqueueCopyBuffer(queue_.get(), buffer(from), buffer(to), 0, 0, bytes, 0, nullptr, nullptr),
          "copy on the device");
  }
  void synchronize() override {
    waiting_launches_ = 0;
    check_results(clFinish(queue_.get()), "finish its work");
  }

  std::unique_ptr<gpu::Function> build(const std::string& source, const std::string& entry) override {
    require_room(compiler_bytes, "OpenCL's compiler");
    constexpr std::string_view wide_atomics = "cl_khr_int64_base_atomics";
    if (source.find(wide_atomics) != std::string::npos &&
        text_property(device_, CL_DEVICE_EXTENSIONS).find(wide_atomics) == std::string::npos)
      throw gpu::lack(info_.name, "atomic updates of 64 bits");
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    Program program(clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
    check(status, "take a kernel's source");
    status = compile(program);
    if (status != CL_SUCCESS) {
      const std::string log = text_of([&](auto... rest) {
        return clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, rest...);
      });
      const bool is_blank = log.find_first_not_of(" \t\r\n") == std::string::npos;
      fail_to_build(entry, is_blank ? fmt::format("OpenCL gave the error {}, and no log", status) : log);
    }
    return std::make_unique<Kernel>(*this, std::move(program), entry);
  }

  std::unique_ptr<gpu::Function> load(const std::string& binary, const std::string& entry) override {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const size_t size = binary.size();
    Program program(clCreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes, nullptr, nullptr));
    if (!program || compile(program) != CL_SUCCESS) return nullptr;
    return std::make_unique<Kernel>(*this, std::move(program), entry);
  }

 private:
  class Kernel final : public gpu::Function {
   public:
    Kernel(OpenClDriver& driver, Program program, const std::string& entry)
        : driver_(driver), program_(std::move(program)) {
      cl_int status = CL_SUCCESS;
      kernel_.reset(clCreateKernel(program_.get(), entry.c_str(), &status));
      check(status, "load a kernel");
      // NVIDIA's driver answers 256 for every kernel, and then runs the size that the kernel declares.
      if (property<cl_uint>(driver.device_, CL_DEVICE_VENDOR_ID) == nvidia) return;
      clGetKernelWorkGroupInfo(kernel_.get(), driver.device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof most_threads_,
                               &most_threads_, nullptr);
    }

    void launch(int64_t groups, int threads, std::span<const gpu::RawArgument> arguments) override {
      for (cl_uint i = 0; i < arguments.size(); ++i) {
        check(clSetKernelArg(kernel_.get(), i, arguments[i].size, arguments[i].data),
              "pass an argument to a kernel");
      }
      const cl_int status = driver_.enqueue(kernel_.get(), groups, threads);
      if (status != CL_SUCCESS && threads > most_threads())
        throw gpu::too_many_threads(driver_.info_.name, threads, most_threads());
      check(status, "launch a kernel");
    }

    int most_threads() const override { return static_cast<int>(most_threads_); }

    std::string binary() const override {
      if (!has_room(binary_bytes + compiler_bytes)) return {};
      size_t size = 0;
      clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
      std::string binary(size, '\0');
      char* bytes = binary.data();
      const bool got = clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof bytes,
                                        static_cast<void*>(&bytes), nullptr) == CL_SUCCESS;
      return got ? binary : "";
    }

   private:
    OpenClDriver& driver_;
    Program program_;
    Owned<cl_kernel, clReleaseKernel> kernel_;
    size_t most_threads_ = INT_MAX;
  };

  // Such an error may be that of any earlier launch, so no result can be trusted after it.
  void check_results(cl_int status, std::string_view action) {
    if (failure_ == CL_SUCCESS) failure_ = status;
    check(failure_, action, ", or a kernel broke an 'unchecked promise");
  }

  cl_int compile(const Program& program) const {
    return clBuildProgram(program.get(), 1, &device_, build_options_.c_str(), nullptr, nullptr);
  }

  cl_int enqueue(cl_kernel kernel, size_t groups, size_t threads) {
    if (waiting_launches_ == threshold::unfinished_opencl_launches()) synchronize();
    const size_t total = groups * threads;
    ++waiting_launches_;
    return clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &total, &threads, 0, nullptr, nullptr);
  }

  cl_device_id device_;
  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  std::string build_options_ = "-cl-std=CL1.2 -w";
  int waiting_launches_ = 0;
  cl_int failure_ = CL_SUCCESS;
};

}  // namespace

gpu::Census find_opencl_devices() {
  try {
    if (!are_drivers_loaded) require_room(loading_bytes(), "OpenCL");
  } catch (const Error& error) {
    return {.why_none = error};
  }
  gpu::Census census{.why_none =
                         Error({}, "there is no OpenCL device",
                               "install your GPU's OpenCL driver or pocl-opencl-icd, or use --device cpu")};
  for (cl_device_id device : find_devices()) {
    const auto index = static_cast<int>(census.devices.size());
    census.devices.push_back(
        {.name = fmt::format("opencl:{}", index),
         .description = fmt::format("{} ({}, {} MiB)", text_property(device, CL_DEVICE_NAME),
                                    is_gpu(device) ? "GPU" : "not a GPU",
                                    property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE) >> 20),
         .is_gpu = is_gpu(device),
         .open = [device, index] { return std::make_unique<OpenClDriver>(device, index); }});
  }
  return census;
}

}  // namespace qc
