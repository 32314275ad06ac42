// Sorting, and what is read off a sorted line. runtime/order does the work, on the host or on a GPU.
#include <algorithm>
#include <cmath>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/profile.h"
#include "runtime/devices/cpu/executable.h"
#include "runtime/launch/launcher.h"
#include "runtime/order/gpu.h"
#include "runtime/order/host.h"

namespace qc {
namespace {

using order::Job;
using order::Wanted;

// Null if the host is to do it.
gpu::GpuDevice* gpu_for(const Call& call, const Job& job, const Array& source) {
  const double work_of_an_item = job.wanted == Wanted::Quantile ? 50 : 500;
  expect_work(call.context, "sort", work_of_an_item * static_cast<double>(job.count()), source.bytes());
  auto* const device = dynamic_cast<gpu::GpuDevice*>(&call.context.launcher().device());
  if (!device || (device->info().limits.is_cpu && job.count() < threshold::items_for_gpu_sort_on_cpu()))
    return nullptr;
  const bool is_there = source.device_memory() || source.awaits_write;
  return (is_there || job.count() >= threshold::items_sent_to_be_sorted()) && suits_gpu(job, *device)
             ? device
             : nullptr;
}

// False if the host is to do it.
bool try_on_gpu(const Call& call, const Job& job, Array& source, Array& result) {
  gpu::GpuDevice* const device = gpu_for(call, job, source);
  if (!device) return false;
  const Profile::Span span(Profile::Activity::Kernel, call.location, call.name,
                           source.bytes() + result.bytes());
  auto& kernels = call.context.state<std::map<std::string, order::GpuKernels>>();
  try {
    run_on_gpu(job, source, result, *device, kernels.try_emplace(device->name(), *device).first->second);
  } catch (const Error& error) {
    const DeviceChoice& devices = call.context.launcher().devices();
    if (!devices.is_automatic() && !dynamic_cast<const Refusal*>(&error)) throw;
    devices.explain_refusal(call.location, error);
    return false;
  }
  if (Profile::current()) device->synchronize();
  return true;
}

ArrayPtr run(const Call& call, const Job& job, Array& source, const Shape& result_shape) {
  auto result = std::make_shared<Array>(job.result_type, result_shape);
  if (job.count() == 0) {
    for (int64_t i = 0; i < result->count(); ++i) result->set(i, Number::of_real(NAN, job.result_type));
  } else if (!is_work_for_a_device(call, source)) {
    run_on_host(job, source.read(), result->write(), order::Team());
  } else if (!try_on_gpu(call, job, source, *result)) {
    const order::Team team(&cpu::workers_of(call.context.launcher().devices().host()));
    run_on_host(job, source.read(), result->write(), team);
  }
  return result;
}

Shape one_line(const Array& array) { return {1, array.count(), 1}; }

// `view` is the array's shape around the dimension.
ArrayPtr arranged(const Call& call, Wanted wanted, Array& array, const Shape& view, const Shape& shape) {
  const Type type = wanted == Wanted::Order ? Type::I32 : array.type();
  ArrayPtr result = run(call, {wanted, array.type(), type, view[0], view[1], view[2]}, array, shape);
  result->widens = wanted == Wanted::Sorted && array.widens;
  return result;
}

template <Wanted wanted>
Results arrange(const Call& call) {
  const ArrayPtr array = real_array(call, 0);
  if (call.arguments[0].number()) return {wanted == Wanted::Order ? Number::of_count(0) : call.arguments[0]};
  const int dimension = call.count() > 1 ? dimension_argument(call, 1) : default_dimension(*array);
  return {arranged(call, wanted, *array, shape_around(*array, dimension), array->shape())};
}

ArrayPtr all_sorted(const Call& call, Array& array) {
  return arranged(call, Wanted::Sorted, array, one_line(array), {array.count()});
}

Results unique(const Call& call) {
  const Value sorted[] = {all_sorted(call, *real_array(call, 0))};
  return {call.context.call_library("_without_repeats", sorted, call.location)};
}

Job quantile_job(const Call& call, const Array& array, const Shape& view, double q) {
  const double place = q * static_cast<double>(std::max<int64_t>(view[1] - 1, 0));
  return {Wanted::Quantile,
          array.type(),
          inexact_type(array.type(), call.scalar()),
          view[0],
          view[1],
          view[2],
          static_cast<int64_t>(place),
          place - std::floor(place)};
}

Number quantile_of_all(const Call& call, Array& array, double q) {
  return run(call, quantile_job(call, array, one_line(array), q), array, {1})->get(0);
}

Number quantile_of_sorted(const Call& call, Array& sorted, double q) {
  const Job job = quantile_job(call, sorted, one_line(sorted), q);
  const Number last = sorted.get(job.length - 1);
  if (is_float(last.type) && std::isnan(last.real)) return last;
  uint64_t lower = 0, upper = 0, result = 0;  // Room for any real type.
  sorted.get(job.rank).store(&lower);
  sorted.get(job.upper_rank()).store(&upper);
  interpolate(job, &lower, &upper, reinterpret_cast<std::byte*>(&result), 1);
  return Number::load(job.result_type, &result);
}

// Of all elements, or along the dimension in that argument if the call has it.
Results one_quantile(const Call& call, double q, int dimension_at) {
  const ArrayPtr array = real_array(call, 0);
  if (call.count() <= dimension_at) return {quantile_of_all(call, *array, q)};
  const int dimension = dimension_argument(call, dimension_at);
  return {run(call, quantile_job(call, *array, shape_around(*array, dimension), q), *array,
              reduced_shape(*array, dimension))};
}

Results quantile(const Call& call) {
  const ArrayPtr qs = real_array(call, 1);
  const auto q_at = [&](int64_t i) {
    const double q = as_written(qs->get(i));
    if (q >= 0 && q <= 1) return q;
    throw Error({}, fmt::format("a quantile lies from 0 to 1, not at {}", qs->get(i).text()),
                q > 1 && q <= 100 ? "divide a percentage by 100" : "");
  };
  if (call.count() > 2 && qs->count() != 1) call.reject(1, "one number, since there is a dimension");
  if (call.count() > 2 || call.arguments[1].number()) return one_quantile(call, q_at(0), 2);

  const ArrayPtr array = real_array(call, 0);
  const bool sorts = qs->count() > threshold::selections_for_a_sort() && array->count() > 0 &&
                     array->count() == static_cast<int32_t>(array->count());
  const ArrayPtr sorted = sorts ? all_sorted(call, *array) : nullptr;
  auto results = std::make_shared<Array>(inexact_type(array->type(), call.scalar()), qs->shape());
  for (int64_t i = 0; i < qs->count(); ++i)
    results->set(i,
                 sorts ? quantile_of_sorted(call, *sorted, q_at(i)) : quantile_of_all(call, *array, q_at(i)));
  return {results};
}

}  // namespace

Builtins order_builtins() {
  static constexpr Builtin table[] = {
      {"sort", 1, 2, arrange<Wanted::Sorted>},
      {"argsort", 1, 2, arrange<Wanted::Order>},
      {"unique", 1, 1, unique},
      {"median", 1, 2, [](const Call& call) { return one_quantile(call, 0.5, 1); }},
      {"quantile", 2, 3, quantile},
      {"_default_dimension", 1, 1,
       [](const Call& call) -> Results { return {Number::of_count(default_dimension(*call.array(0)))}; }},
  };
  return table;
}

}  // namespace qc
