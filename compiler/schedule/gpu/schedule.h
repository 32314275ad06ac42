// Schedules a kernel for GPUs, through CUDA or OpenCL.
#pragma once

#include "compiler/schedule/gpu/choice.h"
#include "compiler/schedule/gpu/team_choice.h"

namespace qc::gpu {

class Scheduler {
 public:
  // `tuning` must outlast the scheduler.
  Scheduler(const ir::Kernel& kernel, const Limits& limits, const Tuning& tuning);
  Scheduler(const Scheduler&) = delete;

  // Cheap enough for each launch. `arrays_are_aligned`: they all start at multiples of 16 bytes.
  Situation situation(std::span<const Number> params, bool arrays_are_aligned) const;
  // For code that is written without a launch in sight: large, and of any alignment.
  Situation general_situation() const;

  std::vector<Choice> choices(const Situation& situation) const;
  // The one that is quickest to compile, unless a result or the user depends on the choice.
  std::optional<Choice> quick_choice(const Situation& situation) const;
  // The best guess for the general situation, but with one position a thread, unless --schedule says more.
  Choice choice_for_reading() const;
  LaunchPlan plan(Choice choice) const;
  // Later choices and plans have groups of at most `threads`. False if that changes nothing, as the kernel
  // has a block of its own or the limit was as low.
  bool limit_groups(int threads);

  const ir::Kernel& kernel() const { return plain_; }

 private:
  const ir::Kernel& fast_kernel() const { return folded_ ? *folded_ : plain_; }
  ir::Kernel lower(const Choice& choice, LaunchPlan& plan) const;

  Limits limits_;
  transform::Passes passes_;
  bool is_tiled_;  // By compiler/pipeline, which has optimised and unrolled its parts.
  ir::Kernel plain_;
  std::optional<ir::Kernel> folded_;
  std::optional<TeamChooser> teams_;
  bool can_stage_ = false;
  bool has_choice_ = false;
  bool is_by_hand_ = false;
  int64_t work_ = 0;
  std::vector<int> row_lengths_;
};

// For a plan with a group for each tile, which leaves too many partial results for the host: the kernel that
// reduces them. Its one parameter is the number of groups, and its one buffer is `partials`.
ir::Kernel finishing_kernel(const LaunchPlan& plan, const Argument& partials);

}  // namespace qc::gpu
