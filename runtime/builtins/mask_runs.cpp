#include "runtime/builtins/mask_runs.h"

#include <utility>

#include "compiler/support/thresholds_scans.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/tables.h"
#include "runtime/devices/device.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

// While it lives, an array is a vector.
class FlatView {
 public:
  explicit FlatView(Array& array) : array_(array), own_shape_(array.shape()) {
    array.reshape({array.count()});
  }
  FlatView(const FlatView&) = delete;
  FlatView& operator=(const FlatView&) = delete;
  ~FlatView() { array_.reshape(own_shape_); }

 private:
  Array& array_;
  Shape own_shape_;
};

Results find(const Call& call) {
  const ArrayPtr array = call.array(0);
  const Shape shape = visible_shape(*array);
  if (MaskRuns::suit(call.context, array->count())) {
    const Value arguments[] = {MaskRuns(call.context, array, call.location).offsets(),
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

bool MaskRuns::suit(Context& context, int64_t count) {
  if (count < threshold::large_count() || count > std::numeric_limits<int32_t>::max()) return false;
  const Device::Kind kind = context.launcher().device().kind();
  return kind == Device::Kind::Cpu ? count >= threshold::selected_count() : kind != Device::Kind::Reference;
}

MaskRuns::MaskRuns(Context& context, ArrayPtr mask, Location location)
    : context_(context),
      mask_(std::move(mask)),
      location_(location),
      starts_(std::make_shared<Array>(Type::I32,
                                      Shape{(mask_->count() - 1) / threshold::scanned_run_length() + 1})) {
  launch("_count_selected", {});
  for (int32_t& entry : writable_samples<int32_t>(*starts_))
    selected_ += std::exchange(entry, static_cast<int32_t>(selected_));
}

ArrayPtr MaskRuns::take(const ArrayPtr& all) {
  auto taken = std::make_shared<Array>(all->type(), Shape{selected_});
  if (selected_ > 0) launch("_take_selected", {taken, all});
  return taken;
}

ArrayPtr MaskRuns::spread(const ArrayPtr& values) {
  auto all = std::make_shared<Array>(values->type(), mask_->shape());
  launch("_spread_selected", {all, values});
  return all;
}

ArrayPtr MaskRuns::offsets() {
  auto found = std::make_shared<Array>(Type::I32, Shape{selected_});
  if (selected_ > 0) launch("_find_selected", {found});
  return found;
}

void MaskRuns::launch(const std::string& function, std::vector<ArrayPtr> arrays) {
  arrays.insert(arrays.end(), {mask_, starts_});
  std::map<Array*, FlatView> views;
  for (const ArrayPtr& array : arrays) views.try_emplace(array.get(), *array);
  const std::vector<Value> arguments(arrays.begin(), arrays.end());
  context_.call_library(function, arguments, location_);
}

Builtins mask_builtins() {
  static constexpr Builtin table[] = {
      {"find", 1, 1, find},
      {"_scanned_run_length", 0, 0,
       [](const Call&) -> Results { return {Number::of_count(threshold::scanned_run_length())}; }},
  };
  return table;
}

}  // namespace qc
