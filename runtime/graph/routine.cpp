#include "runtime/graph/routine.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/views.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/loop_forms.h"

namespace qc {
namespace {

bool is_silent_map(const ir::Kernel& kernel) {
  return !kernel.grid.empty() && kernel.block.empty() && !kernel.ordered &&
         !ir::contains(kernel.body, [&](const ir::Inst& inst) {
           return inst.op == ir::Op::Fault || inst.op == ir::Op::Print ||
                  (ir::is_access(inst.op) && ir::AccessOp{kernel, inst}.may_fail_check());
         });
}

}  // namespace

Routine::Routine(Device& device, std::shared_ptr<const ir::Kernel> kernel,
                 std::unique_ptr<Executable> executable, bool may_wait)
    : device_(device),
      executable_(std::move(executable)),
      may_wait_(may_wait && device.kind() != Device::Kind::Reference && is_silent_map(*kernel)),
      consulted_(kernel->params.size()) {
  if (may_wait_) kernel_ = std::move(kernel);
}

const std::shared_ptr<const ir::Kernel>& Routine::kernel() {
  if (!std::exchange(has_counted_loops_, true) && ir::contains(kernel_->body, ir::Op::While))
    kernel_ = std::make_shared<const ir::Kernel>(transform::count_loops(*kernel_));
  return kernel_;
}

std::vector<int64_t> Routine::premises(std::span<const Number> params) const {
  std::vector<int64_t> bits;
  for (size_t i = 0; i < consulted_.size(); ++i) {
    if (consulted_[i]) bits.push_back(params[i].integer);
  }
  return bits;
}

const std::shared_ptr<const pipeline::Footprint>& Routine::footprint(std::span<const Number> params) {
  if (const auto known = footprints_.find(premises(params)); known != footprints_.end()) return known->second;
  auto found = std::make_shared<const pipeline::Footprint>(pipeline::find_footprint(*kernel(), params));
  const std::vector<bool> before = consulted_;
  for (size_t i = 0; i < before.size(); ++i) consulted_[i] = before[i] || found->consulted[i];
  if (consulted_ != before || std::ssize(footprints_) == threshold::kept_footprints()) footprints_.clear();
  return footprints_[premises(params)] = std::move(found);
}

}  // namespace qc
