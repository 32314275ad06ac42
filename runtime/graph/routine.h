#pragma once

#include <map>

#include "compiler/pipeline/footprint.h"
#include "runtime/devices/device.h"

namespace qc {

// A compiled kernel that remembers its IR, so that its launches can be fused with others.
class Routine {
 public:
  Routine(Device& device, std::shared_ptr<const ir::Kernel> kernel, std::unique_ptr<Executable> executable,
          bool may_wait);

  Device& device() const { return device_; }
  Executable& executable() const { return *executable_; }

  // Whether a launch can be seen only through its arrays and outputs: it neither fails nor prints.
  bool may_wait() const { return may_wait_; }
  // These two are for a routine that may wait.
  const std::shared_ptr<const ir::Kernel>& kernel();
  const std::shared_ptr<const pipeline::Footprint>& footprint(std::span<const Number> params);

 private:
  std::vector<int64_t> premises(std::span<const Number> params) const;

  Device& device_;
  std::shared_ptr<const ir::Kernel> kernel_;
  std::unique_ptr<Executable> executable_;
  bool may_wait_;
  bool has_counted_loops_ = false;
  std::vector<bool> consulted_;  // The parameters that some footprint depended on.
  std::map<std::vector<int64_t>, std::shared_ptr<const pipeline::Footprint>> footprints_;
};

using RoutinePtr = std::shared_ptr<Routine>;

}  // namespace qc
