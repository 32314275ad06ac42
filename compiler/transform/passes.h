#pragma once

#include <functional>
#include <string_view>

#include "compiler/support/tuning.h"
#include "compiler/transform/interior.h"

namespace qc::transform {

// Runs passes by name, with the dumps, checks and timings that `tuning` asks for.
class Passes {
 public:
  explicit Passes(const Tuning& tuning) : tuning(tuning) {}

  using Pass = std::function<ir::Kernel(const ir::Kernel&)>;
  ir::Kernel run(std::string_view name, const ir::Kernel& kernel, const Pass& pass) const;
  // For a pass that --disable-pass may leave out.
  ir::Kernel run_optional(std::string_view name, ir::Kernel kernel, const Pass& pass) const;
  bool is_enabled(std::string_view name) const { return tuning.is_enabled(name); }

  // The value of `key` in --schedule.
  std::optional<int> scheduled(std::string_view key) const;

  const Tuning& tuning;
};

// The passes that suit every device. The result still says what one position does.
ir::Kernel optimise(const Passes& passes, const ir::Kernel& kernel);

// optimise(), after the passes of regrid.h.
ir::Kernel optimise_with_grid(const Passes& passes, const ir::Kernel& kernel);

// The interior of such a kernel, after the passes that can do more there.
Interior optimised_interior(const Passes& passes, const ir::Kernel& kernel);

}  // namespace qc::transform
