// Whether a team of threads should run each position of a launch, and how large a one.
#pragma once

#include "compiler/schedule/gpu/plan.h"
#include "compiler/schedule/teams/costs.h"

namespace qc::gpu {

class TeamChooser {
 public:
  // The kernel must outlast the chooser.
  TeamChooser(const ir::Kernel& kernel, const Limits& limits);

  bool has_shared_loops() const { return !costs_.loops.empty(); }
  // 0 for no team.
  int width(std::span<const Number> params, int64_t positions) const;
  // For many positions with long loops.
  int usual_width() const;
  // Whether many rounds at once, each with its own variables, would take too many registers.
  bool carries_much() const;

 private:
  bool is_cheaper(int width) const;
  double rounds(const ir::Inst& loop, std::span<const Number> params, int64_t positions) const;

  const ir::Kernel& kernel_;
  Limits limits_;
  teams::Costs costs_;
};

}  // namespace qc::gpu
