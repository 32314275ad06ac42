#include "runtime/builtins/cuda_libraries.h"

#include <algorithm>

#include "runtime/builtins/elements.h"
#include "runtime/core/shared_library.h"
#include "runtime/devices/cuda/api.h"
#include "runtime/devices/cuda/cuda.h"
#include "runtime/devices/cuda/toolkit.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

// Of the toolkit whose NVRTC suits the card, else of an earlier one, else of any. `lag` is by how much the
// library's number is behind the toolkit's.
SharedLibrary open_library(std::string_view name, int suitable_major, int lag) {
  std::array majors{13, 12, 11};
  std::ranges::stable_partition(majors, [&](int major) { return major <= suitable_major; });
  for (const int major : majors) {
    for (const std::string& place : cuda::places_of(fmt::format("lib{}.so.{}", name, major - lag))) {
      if (SharedLibrary library({place}); library) return library;
    }
  }
  return SharedLibrary({});
}

// The function's parameters must have exactly these types. Both libraries give 0 for success.
template <class... Arguments>
int invoke(const SharedLibrary& library, const std::string& function, Arguments... arguments) {
  return library.get<int(Arguments...)>(function.c_str())(arguments...);
}

template <class... Arguments>
void require(const SharedLibrary& library, const std::string& function, Arguments... arguments) {
  const int status = invoke(library, function, arguments...);
  if (status != 0) fail("{} failed with the status {}", function, status);
}

// One of cuFFT's types of transform: its number, and the function that runs it.
struct Kind {
  int number;
  const char* function;
};

Kind kind_of(Type from, Type to) {
  const bool is_single = real_type(to) == Type::F32;
  if (!is_complex(from)) return is_single ? Kind{0x2a, "cufftExecR2C"} : Kind{0x6a, "cufftExecD2Z"};
  if (!is_complex(to)) return is_single ? Kind{0x2c, "cufftExecC2R"} : Kind{0x6c, "cufftExecZ2D"};
  return is_single ? Kind{0x29, "cufftExecC2C"} : Kind{0x69, "cufftExecZ2Z"};
}

// `count` transforms of up to three dimensions. A stride of 0 asks for cuFFT's basic layout, in which they
// are dense, as are the halves of the spectra of reals.
struct Batch {
  int kind;
  std::vector<int64_t> extents;
  int64_t count;
  int64_t stride = 0;
  int64_t distance = 0;

  auto operator<=>(const Batch&) const = default;
};

// The libraries' handles for one device. They may outlive the device, so they hold on to its context.
class Handles {
 public:
  explicit Handles(Device& device) : major_(cuda_major(device)) {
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

  const SharedLibrary& cufft() { return cufft_ ? *cufft_ : cufft_.emplace(open_library("cufft", major_, 1)); }
  const SharedLibrary& cublas() {
    return cublas_ ? *cublas_ : cublas_.emplace(open_library("cublas", major_, 0));
  }

  void* blas() {
    if (!blas_) require(cublas(), "cublasCreate_v2", &blas_);
    return blas_;
  }

  // Plans take long to make and hold device memory, so a few are kept.
  int plan(Batch batch) {
    constexpr size_t max_plans = 6;
    if (plans_.contains(batch)) return plans_[batch];
    if (plans_.size() == max_plans) drop_plans();
    int plan = 0;
    size_t work_bytes = 0;
    int64_t* const stored = batch.stride > 0 ? batch.extents.data() : nullptr;
    const int64_t stride = std::max<int64_t>(batch.stride, 1);
    const int64_t distance = std::max<int64_t>(batch.distance, 1);
    require(cufft(), "cufftCreate", &plan);
    try {
      require(cufft(), "cufftMakePlanMany64", plan, static_cast<int>(batch.extents.size()),
              batch.extents.data(), stored, stride, distance, stored, stride, distance, batch.kind,
              batch.count, &work_bytes);
    } catch (const Error&) {
      invoke(cufft(), "cufftDestroy", plan);
      throw;
    }
    return plans_[batch] = plan;
  }

 private:
  void drop_plans() {
    for (const auto& [key, plan] : plans_) invoke(cufft(), "cufftDestroy", plan);
    plans_.clear();
  }

  int major_;
  std::optional<SharedLibrary> cufft_;
  std::optional<SharedLibrary> cublas_;
  int card_ = 0;
  cuda::Object context_ = nullptr;
  void* blas_ = nullptr;
  std::map<Batch, int> plans_;
};

// Null unless the device is a CUDA one.
Handles* handles_of(Context& context) {
  Device& device = context.launcher().device();
  if (device.kind() != Device::Kind::Cuda) return nullptr;
  auto& by_device = context.state<std::map<std::string, Handles>>();
  return &by_device.try_emplace(device.name(), device).first->second;
}

// Runs `steps` in the device's context. If they fail, as for want of memory or in a library that does not
// know the card, other code does the work.
bool succeeds(const Handles& handles, const std::function<void()>& steps) {
  const cuda::Current current(handles.context());
  try {
    steps();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Along up to three dimensions that follow each other but for extents of 1. cuFFT repeats a transform at one
// distance only. That takes care of the dimensions before them or of those after, and a loop of the others.
struct Pass {
  Batch batch;
  int64_t repeats;
  int64_t step_bytes;
};

std::vector<Pass> passes_over(const Array& array, std::span<const int> all) {
  constexpr size_t most_dimensions = 3;
  std::vector<Pass> passes;
  while (!all.empty()) {
    const std::span<const int> dimensions = all.last(std::min(all.size(), most_dimensions));
    all = all.first(all.size() - dimensions.size());
    std::vector<int64_t> extents;
    for (const int d : dimensions) extents.push_back(visible_shape(array)[d]);
    const int64_t before = shape_around(array, dimensions.front())[0];
    const int64_t after = shape_around(array, dimensions.back())[2];
    const int64_t slab = array.count() / before;
    const bool are_interleaved = before <= after;
    const int kind = kind_of(array.type(), array.type()).number;
    passes.push_back({{kind, extents, std::max(before, after), after, are_interleaved ? 1 : slab},
                      std::min(before, after),
                      (are_interleaved ? slab : 1) * byte_size(array.type())});
  }
  return passes;
}

}  // namespace

ArrayPtr transform_on_cuda(const Call& call, const ArrayPtr& input, const Transform& transform) {
  const auto [type, first, count, sign, may_overwrite] = transform;
  const Shape shape = visible_shape(*input);
  std::vector<int> dimensions;
  int64_t points = 1;
  for (int d = first; d < first + count; points *= shape[d++]) {
    if (shape[d] > 1) dimensions.push_back(d);
  }
  Handles* const handles = dimensions.empty() ? nullptr : handles_of(call.context);
  if (!handles || !handles->cufft()) return nullptr;

  ArrayPtr result = may_overwrite ? input : std::make_shared<Array>(type, input->shape());
  // cuFFT neither converts nor scales, and may refuse lent memory that is not aligned.
  const bool is_ready = input->type() == type && sign < 0 && !input->is_lent;
  Device& device = call.context.launcher().device();
  const std::vector<Pass> passes = passes_over(*result, dimensions);
  // All that may be refused comes before the input is overwritten.
  if (!succeeds(*handles, [&] {
        reserve_cuda_memory(device, *result);
        if (is_ready) reserve_cuda_memory(device, *input);
        for (const Pass& pass : passes) handles->plan(pass.batch);
      }))
    return nullptr;
  if (!is_ready) {
    const double scale = sign < 0 ? 1 : 1 / static_cast<double>(points);
    const Value arguments[] = {input, Number::of_real(scale, real_type(type)), result};
    call.context.call_library("_scale_into", arguments, call.location);
  }
  auto* from = static_cast<std::byte*>(cuda_address(device, is_ready ? *input : *result, false));
  auto* const to = static_cast<std::byte*>(cuda_address(device, *result, true));
  const cuda::Current current(handles->context());
  for (const Pass& pass : passes) {
    const int plan = handles->plan(pass.batch);
    for (int64_t i = 0; i < pass.repeats; ++i) {
      require(handles->cufft(), kind_of(type, type).function, plan, from + i * pass.step_bytes,
              to + i * pass.step_bytes, sign);
    }
    from = to;
  }
  return result;
}

bool transform_real_rows_on_cuda(const Call& call, const ArrayPtr& from, const ArrayPtr& to) {
  const bool is_forward = is_complex(to->type());
  const Array& reals = is_forward ? *from : *to;
  const int64_t length = reals.shape()[reals.rank() - 1];
  Handles* const handles = length > 1 ? handles_of(call.context) : nullptr;
  if (!handles || !handles->cufft()) return false;

  // On the way back cuFFT destroys its input, and needs it to be the spectrum of reals.
  ArrayPtr source = from;
  const Type type = is_forward ? real_type(to->type()) : complex_type(to->type());
  if (!is_forward || from->type() != type || from->is_lent) {
    source = std::make_shared<Array>(type, from->shape());
    const double scale = is_forward ? 1 : 1 / static_cast<double>(length);
    std::vector<Value> arguments{from, Number::of_real(scale, real_type(type)), source};
    if (!is_forward) arguments.emplace_back(Number::of_count(length));
    call.context.call_library(is_forward ? "_scale_into" : "_scale_half_spectra", arguments, call.location);
  }
  Device& device = call.context.launcher().device();
  source->settle();
  return succeeds(*handles, [&] {
    const Kind kind = kind_of(type, to->type());
    const int plan = handles->plan({kind.number, {length}, reals.count() / length});
    void* const input = cuda_address(device, *source, !is_forward);
    require(handles->cufft(), kind.function, plan, input, cuda_address(device, *to, true));
  });
}

bool multiply_on_cuda(Context& context, const Product& product) {
  Handles* const handles = handles_of(context);
  if (!handles || !handles->cublas()) return false;

  Device& device = context.launcher().device();
  product.a.settle();
  product.b.settle();
  const Type type = product.result.type();
  std::complex<double> one;  // Room for any element type.
  std::complex<double> zero;
  Number::of_real(1, type).store(&one);
  const char letter = "SDCZ"[static_cast<int>(type) - static_cast<int>(Type::F32)];
  constexpr int as_given = 0;
  return succeeds(*handles, [&] {
    void* const blas = handles->blas();
    void* const a = cuda_address(device, product.a, false);
    void* const b = cuda_address(device, product.b, false);
    void* const result = cuda_address(device, product.result, true);
    // cuBLAS counts by columns and so sees each matrix transposed, hence the exchanged factors.
    require(handles->cublas(), fmt::format("cublas{}gemm_v2", letter), blas, as_given, as_given,
            product.columns, product.rows, product.inner, &one, b, product.columns, a, product.inner, &zero,
            result, product.columns);
  });
}

}  // namespace qc
