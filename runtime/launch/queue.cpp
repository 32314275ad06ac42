#include "runtime/launch/queue.h"

#include <algorithm>
#include <utility>

#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

constexpr size_t most_waiting = 3;

}  // namespace

bool LaunchQueue::accepts(const ir::Kernel& kernel, const Executable& executable) {
  const auto* by_rows = dynamic_cast<const cpu::RowExecutable*>(&executable);
  return by_rows && by_rows->runs_by_rows() && !ir::contains(kernel.body, ir::Op::While);
}

bool LaunchQueue::push(const lower::Lowered& lowered, Executable& executable, StripPlan& plan,
                       const Binding& binding) {
  const auto has = [&](auto predicate) {
    return std::ranges::any_of(binding.buffers,
                               [&](const Array* array) { return array && predicate(*array); });
  };
  if (!has([](const Array& array) {
        return array.bytes() >= static_cast<size_t>(threshold::waiting_bytes());
      }) ||
      has([](const Array& array) { return array.is_lent || array.count() == 0; }) ||
      !options_.tuning.is_enabled("strips")) {
    return false;
  }
  RowLaunch launch{lowered.kernel, dynamic_cast<cpu::RowExecutable&>(executable), plan, binding.params};
  for (int input : lowered.buffer_inputs)
    launch.buffers.push_back(input < 0 ? nullptr : std::get<ArrayPtr>(*binding.inputs[input]));
  for (Array* array : binding.buffers) {
    if (array) array->reserve();
  }
  launches_.push_back(std::move(launch));
  mark(this);
  while (launches_.size() > most_waiting) run_oldest();
  return true;
}

void LaunchQueue::finish() {
  while (!launches_.empty()) run_oldest();
}

void LaunchQueue::mark(PendingWork* work) const {
  for (const RowLaunch& launch : launches_) {
    for (const ArrayPtr& array : launch.buffers) {
      if (array) array->pending = work;
    }
  }
}

void LaunchQueue::run_oldest() {
  // If this is interrupted, the later launches are dropped, as if the program had not come to them.
  mark(nullptr);
  std::list<RowLaunch> launches = std::exchange(launches_, {});
  const RowLaunch& oldest = launches.front();
  if (launches.size() > 1 && run_by_strips(oldest, *std::next(launches.begin()))) {
    const Location consumer = std::next(launches.begin())->kernel.location;
    if (options_.explain && !consumer.file->is_library &&
        explained_.insert(consumer.file_and_line()).second) {
      write_message(fmt::format("{}: fused: with the kernel at {}, strip by strip\n",
                                consumer.file_and_line(), oldest.kernel.location.file_and_line()));
    }
    launches.pop_front();
  } else {
    std::vector<Array*> buffers(oldest.buffers.size());
    std::ranges::transform(oldest.buffers, buffers.begin(), &ArrayPtr::get);
    oldest.executable.run({oldest.params, buffers, {}});
  }
  launches.pop_front();
  launches_ = std::move(launches);
  mark(this);
}

}  // namespace qc
