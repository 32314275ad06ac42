#include "runtime/launch/launchable.h"

#include <utility>

#include "compiler/analysis/work.h"
#include "compiler/pipeline/offsets.h"
#include "compiler/support/thresholds.h"
#include "runtime/launch/driver.h"

namespace qc {
namespace {

using KernelPtr = std::shared_ptr<const ir::Kernel>;

size_t bytes_of(const LaunchArguments& arguments) {
  size_t bytes = 0;
  for (const Array* array : arguments.buffers) bytes += array ? array->bytes() : 0;
  return bytes;
}

// A GPU shows only at a launch that it has no room, or that its compiler refuses the code.
class WithFallback final : public Executable {
 public:
  WithFallback(DeviceChoice& devices, KernelPtr kernel, std::unique_ptr<Executable> on_gpu)
      : devices_(devices), kernel_(std::move(kernel)), on_gpu_(std::move(on_gpu)) {}

  std::function<void()> prepare(const LaunchArguments& arguments) override {
    return on_gpu_->prepare(arguments);
  }
  std::string summary() const override { return latest_->summary(); }
  std::string code() const override { return latest_->code(); }

 private:
  void launch(const LaunchArguments& arguments) override {
    const size_t bytes = bytes_of(arguments);
    // Each try may move arrays to and fro, so one with as much is made ever more seldom.
    const bool tries = bytes < refused_bytes_ || std::has_single_bit(++launches_since_);
    try {
      latest_ = on_gpu_.get();
      if (tries) {
        on_gpu_->run(arguments);
        if (bytes >= refused_bytes_) std::tie(refused_bytes_, launches_since_) = std::pair(SIZE_MAX, 0);
        return;
      }
    } catch (const Refusal& refusal) {
      if (refusal.most_threads > 0 && arguments.may_shrink_block) throw;
      devices_.explain_refusal(kernel_->location, refusal);
      refused_bytes_ = std::min(refused_bytes_, bytes);
    }
    if (!on_host_) on_host_ = compile(devices_.host(), *kernel_);
    latest_ = on_host_.get();
    on_host_->run(arguments);
  }

  DeviceChoice& devices_;
  KernelPtr kernel_;
  std::unique_ptr<Executable> on_gpu_;
  std::unique_ptr<Executable> on_host_;
  Executable* latest_ = on_gpu_.get();
  size_t refused_bytes_ = SIZE_MAX;
  uint64_t launches_since_ = 0;
};

RoutinePtr routine_on(Device& device, KernelPtr kernel) {
  std::unique_ptr<Executable> executable = compile(device, *kernel);
  const bool can_wait = may_be_put_off(*executable);
  return std::make_shared<Routine>(device, std::move(kernel), std::move(executable), can_wait);
}

RoutinePtr routine_with_fallback(DeviceChoice& devices, KernelPtr kernel) {
  std::unique_ptr<Executable> executable;
  try {
    executable = compile(devices.current(), *kernel);
  } catch (const Refusal& refusal) {
    devices.explain_refusal(kernel->location, refusal);
    return routine_on(devices.host(), std::move(kernel));
  }
  const bool can_wait = may_be_put_off(*executable);
  executable = std::make_unique<WithFallback>(devices, kernel, std::move(executable));
  return std::make_shared<Routine>(devices.current(), std::move(kernel), std::move(executable), can_wait);
}

}  // namespace

Launchable::Launchable(DeviceChoice& devices, Place place, ir::Kernel kernel)
    : devices_(&devices), kernel_(std::make_shared<const ir::Kernel>(std::move(kernel))) {
  if (place != Place::ChosenDevice) {
    routine_ = routine_on(place == Place::Host ? devices.host() : devices.reference(), std::move(kernel_));
  } else if (!devices.may_still_move()) {
    routine();
  }
}

const RoutinePtr& Launchable::routine_for(const LaunchArguments& arguments) {
  if (kernel_ && devices_->may_still_move() && !kernel_->ordered) weigh(arguments);
  return routine();
}

const RoutinePtr& Launchable::routine() {
  if (!kernel_) return routine_;
  if (devices_->is_automatic() && devices_->is_on_gpu()) {
    routine_ = routine_with_fallback(*devices_, kernel_);
  } else if (!routine_) {
    routine_ = routine_on(devices_->current(), kernel_);
  }
  if (!devices_->may_still_move()) kernel_.reset();
  return routine_;
}

void Launchable::weigh(const LaunchArguments& arguments) {
  int64_t positions = 1;
  for (const ir::Size& extent : kernel_->grid) positions *= extent.evaluate(arguments.params);
  if (positions < threshold::few_positions()) return;
  // Following the loops takes longer than many a launch, so it is done ever more seldom.
  const size_t bytes = bytes_of(arguments);
  const auto size_class = static_cast<int>(std::bit_width(bytes));
  const bool has_grown = size_class > size_class_;
  if (std::has_single_bit(++launches_) || has_grown) {
    size_class_ = size_class;
    pipeline::Offsets offsets(*kernel_, arguments.params);
    work_of_a_position_ = analysis::work_of(offsets.bounds, kernel_->body);
    is_guess_ = ir::contains(kernel_->body, [&](const ir::Inst& inst) {
      return (inst.op == ir::Op::For || inst.op == ir::Op::While) &&
             !analysis::has_known_trips(offsets.bounds, inst);
    });
  }
  const double instructions = work_of_a_position_ * static_cast<double>(positions);
  // A launch may touch only a row of its arrays.
  devices_->expect({instructions, std::min(static_cast<double>(bytes), 4 * instructions), is_guess_},
                   history_);
}

}  // namespace qc
