// The two warnings that need no --check: an access with no stated mode that falls outside whatever the
// position, and a race. Both come from following a few positions, so each has a witness and none is a false
// alarm.
#pragma once

#include <set>

#include "compiler/analysis/probe.h"

namespace qc::analysis {

class Warnings {
 public:
  // `kernel` is as lowering left it, and outlives this. What --check reports itself is left to it.
  Warnings(const ir::Kernel& kernel, bool is_checked);

  // At most one for each access. Cheap when the launch is like an earlier one, and then it gives none.
  std::vector<Diagnostic> examine(const Launch& launch);

 private:
  const ir::Kernel& kernel_;
  std::unordered_set<const ir::Inst*> fixed_;      // Accesses that may draw the first warning.
  std::unordered_set<const ir::Inst*> contested_;  // And the second.
  std::optional<Probe> probe_;
  std::set<std::vector<int64_t>> examined_;
};

}  // namespace qc::analysis
