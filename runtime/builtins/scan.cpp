// `find`, and what stdlib/scan.q needs to know of the device.
#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/mask_selector.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/tables.h"

namespace qc {
namespace {

Results find(const Call& call) {
  const ArrayPtr array = call.array(0);
  const Shape shape = visible_shape(*array);
  if (MaskSelector::suit(call.context, array->count())) {
    const Value arguments[] = {MaskSelector(call.context, array, call.location).offsets(),
                               vector_of_counts(std::span(shape.extents).first(shape.rank))};
    return {call.context.call_library("_unflatten", arguments, call.location)};
  }
  std::vector<int64_t> offsets;
  for (int64_t i = 0; i < array->count(); ++i) {
    if (array->get(i).is_true()) offsets.push_back(i);
  }
  auto positions = std::make_shared<Array>(Type::I32, Shape{std::ssize(offsets), shape.rank});
  auto* row = writable_samples<int32_t>(*positions).data();
  for (int64_t offset : offsets) {
    for (int d = shape.rank - 1; d >= 0; --d) {
      row[d] = static_cast<int32_t>(offset % shape[d]);
      offset /= shape[d];
    }
    row += shape.rank;
  }
  return {positions};
}

}  // namespace

Builtins scan_builtins() {
  static constexpr Builtin table[] = {
      {"find", 1, 1, find},
      {"_scanned_run_length", 0, 0, give<threshold::scanned_run_length>},
      {"_enough_lines", 0, 0, give<threshold::scanned_lines>},
      {"_enough_columns", 0, 0, give<threshold::scanned_lines, threshold::scanned_gpu_columns>},
      {"_device_has_doubles", 0, 0,
       [](const Call& call) -> Results {
         return {Number::of_integer(kernels_have_doubles(call.context), Type::Bool)};
       }},
  };
  return table;
}

}  // namespace qc
