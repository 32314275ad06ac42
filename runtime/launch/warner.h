#pragma once

#include "compiler/analysis/warnings.h"
#include "runtime/core/array.h"

namespace qc {

// Writes warnings, once for each place.
class Warner {
 public:
  void warn(Diagnostic warning);
  // For a Quasar program, without the one that is about MATLAB's meaning.
  void warn_of_lowering(std::span<const Diagnostic> warnings, bool is_quasar);
  // Those that a launch draws.
  void examine(analysis::Warnings& warnings, std::span<const Number> params, std::span<Array* const> buffers,
               const analysis::PositionNamer& namer = {});

 private:
  std::vector<Location> warned_;
};

}  // namespace qc
