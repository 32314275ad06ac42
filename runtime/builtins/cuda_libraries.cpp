#include "runtime/builtins/cuda_libraries.h"

#include "runtime/builtins/elements.h"
#include "runtime/core/shared_library.h"
#include "runtime/devices/cuda/api.h"
#include "runtime/devices/cuda/cuda.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

const SharedLibrary& cufft() {
  static const SharedLibrary library(
      {"libcufft.so.12", "libcufft.so.11", "libcufft.so.10", "/usr/local/cuda/lib64/libcufft.so"});
  return library;
}

const SharedLibrary& cublas() {
  static const SharedLibrary library(
      {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "/usr/local/cuda/lib64/libcublas.so"});
  return library;
}

// The function's parameters must have exactly these types. Both libraries give 0 for success.
template <class... Arguments>
int invoke(const SharedLibrary& library, const std::string& function, Arguments... arguments) {
  return library.get<int(Arguments...)>(function.c_str())(arguments...);
}

template <class... Arguments>
void require(const SharedLibrary& library, const std::string& function, Arguments... arguments) {
  const int status = invoke(library, function, arguments...);
  if (status != 0) fail("{} failed with the status {}; --device cpu does without it", function, status);
}

// The libraries' handles for one device. They may outlive the device, so they hold on to its context.
class Handles {
 public:
  explicit Handles(const Device& device) {
    const std::string name = device.name();
    cuda::api().check(cuda::api().cuDeviceGet(&card_, std::stoi(name.substr(name.find(':') + 1))),
                      "find the device");
    cuda::api().check(cuda::api().cuDevicePrimaryCtxRetain(&context_, card_), "open the device");
  }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    {
      const cuda::Current current(context_);
      drop_plans();
      if (blas_) invoke(cublas(), "cublasDestroy_v2", blas_);
    }
    cuda::api().cuDevicePrimaryCtxRelease_v2(card_);
  }

  cuda::Object context() const { return context_; }

  void* blas() {
    if (!blas_) require(cublas(), "cublasCreate_v2", &blas_);
    return blas_;
  }

  // For `count` transforms, interleaved or one after another. Plans take long to make and hold device memory,
  // so a few are kept.
  int plan(std::vector<int64_t> extents, int64_t count, bool are_interleaved, Type type) {
    constexpr size_t max_plans = 4;
    constexpr int single_complex = 0x29;
    constexpr int double_complex = 0x69;
    const PlanKey key{extents, count, are_interleaved, type};
    if (plans_.contains(key)) return plans_[key];
    if (plans_.size() == max_plans) drop_plans();
    int plan = 0;
    size_t work_bytes = 0;
    const int64_t stride = are_interleaved ? count : 1;
    const int64_t distance = are_interleaved ? 1 : Shape(extents).count();
    require(cufft(), "cufftCreate", &plan);
    try {
      require(cufft(), "cufftMakePlanMany64", plan, static_cast<int>(extents.size()), extents.data(),
              extents.data(), stride, distance, extents.data(), stride, distance,
              type == Type::C32 ? single_complex : double_complex, count, &work_bytes);
    } catch (const Error&) {
      invoke(cufft(), "cufftDestroy", plan);
      throw;
    }
    return plans_[key] = plan;
  }

 private:
  using PlanKey = std::tuple<std::vector<int64_t>, int64_t, bool, Type>;

  void drop_plans() {
    for (const auto& [key, plan] : plans_) invoke(cufft(), "cufftDestroy", plan);
    plans_.clear();
  }

  int card_ = 0;
  cuda::Object context_ = nullptr;
  void* blas_ = nullptr;
  std::map<PlanKey, int> plans_;
};

// Null unless the device is a CUDA one.
Handles* handles_of(Context& context) {
  const Device& device = context.launcher().device();
  if (device.kind() != Device::Kind::Cuda) return nullptr;
  auto& by_device = context.state<std::map<std::string, Handles>>();
  return &by_device.try_emplace(device.name(), device).first->second;
}

}  // namespace

ArrayPtr transform_on_cuda(const Call& call, const ArrayPtr& input, const Transform& transform) {
  const auto [type, first, count, sign] = transform;
  const Shape shape = visible_shape(*input);
  std::vector<int64_t> extents;
  for (int d = first; d < first + count; ++d) {
    if (shape[d] > 1) extents.push_back(shape[d]);
  }
  Handles* const handles = extents.empty() ? nullptr : handles_of(call.context);
  if (!handles || !cufft()) return nullptr;

  auto result = std::make_shared<Array>(type, input->shape());
  const int64_t points = Shape(extents).count();
  // cuFFT neither converts nor scales, and may refuse lent memory that is not aligned.
  const bool is_ready = input->type() == type && sign < 0 && !input->is_lent;
  if (!is_ready) {
    const double scale = sign < 0 ? 1 : 1 / static_cast<double>(points);
    const Value arguments[] = {input, Number::of_real(scale, real_type(type)), result};
    call.context.call_library("_scale_into", arguments, call.location);
  }
  Device& device = call.context.launcher().device();
  void* const from = cuda_address(device, is_ready ? *input : *result, false);
  void* const to = cuda_address(device, *result, true);
  const cuda::Current current(handles->context());
  const int plan = handles->plan(extents, input->count() / points, shape_around(*input, first)[0] == 1, type);
  require(cufft(), type == Type::C32 ? "cufftExecC2C" : "cufftExecZ2Z", plan, from, to, sign);
  return result;
}

bool multiply_on_cuda(Context& context, const Product& product) {
  Handles* const handles = handles_of(context);
  if (!handles || !cublas()) return false;

  Device& device = context.launcher().device();
  void* const a = cuda_address(device, product.a, false);
  void* const b = cuda_address(device, product.b, false);
  void* const result = cuda_address(device, product.result, true);
  const Type type = product.result.type();
  std::complex<double> one;  // Room for any element type.
  std::complex<double> zero;
  Number::of_real(1, type).store(&one);
  const char letter = "SDCZ"[static_cast<int>(type) - static_cast<int>(Type::F32)];
  constexpr int as_given = 0;
  const cuda::Current current(handles->context());
  // cuBLAS counts by columns and so sees each matrix transposed, hence the exchanged factors.
  require(cublas(), fmt::format("cublas{}gemm_v2", letter), handles->blas(), as_given, as_given,
          product.columns, product.rows, product.inner, &one, b, product.columns, a, product.inner, &zero,
          result, product.columns);
  return true;
}

}  // namespace qc
