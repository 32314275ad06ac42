#include "runtime/builtins/mask_selector.h"

#include <utility>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/reshaped.h"
#include "runtime/devices/device.h"
#include "runtime/launch/launcher.h"

namespace qc {

bool MaskSelector::suit(Context& context, int64_t count) {
  if (count < threshold::large_count() || count > std::numeric_limits<int32_t>::max()) return false;
  const Device::Kind kind = context.launcher().device().kind();
  return kind == Device::Kind::Cpu ? count >= threshold::selected_count() : kind != Device::Kind::Reference;
}

MaskSelector::MaskSelector(Context& context, ArrayPtr mask, Location location)
    : context_(context),
      mask_(std::move(mask)),
      location_(location),
      starts_(std::make_shared<Array>(Type::I32,
                                      Shape{(mask_->count() - 1) / threshold::scanned_run_length() + 1})) {
  launch("_count_selected", {});
  for (int32_t& entry : writable_samples<int32_t>(*starts_))
    selected_ += std::exchange(entry, static_cast<int32_t>(selected_));
}

ArrayPtr MaskSelector::take(const ArrayPtr& all) {
  auto taken = std::make_shared<Array>(all->type(), Shape{selected_});
  if (selected_ > 0) launch("_take_selected", {taken, all});
  return taken;
}

ArrayPtr MaskSelector::spread(const ArrayPtr& values) {
  auto all = std::make_shared<Array>(values->type(), mask_->shape());
  launch("_spread_selected", {all, values});
  return all;
}

ArrayPtr MaskSelector::offsets() {
  auto found = std::make_shared<Array>(Type::I32, Shape{selected_});
  if (selected_ > 0) launch("_find_selected", {found});
  return found;
}

void MaskSelector::launch(const std::string& function, std::vector<ArrayPtr> arrays) {
  arrays.insert(arrays.end(), {mask_, starts_});
  std::map<Array*, Reshaped> views;
  for (const ArrayPtr& array : arrays) views.try_emplace(array.get(), *array, Shape{array->count()});
  const std::vector<Value> arguments(arrays.begin(), arrays.end());
  context_.call_library(function, arguments, location_);
}

}  // namespace qc
