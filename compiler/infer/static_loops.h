// Makes kernels of the loop nests that are parallel whatever a run would bring.
#pragma once

#include "compiler/infer/static_host.h"
#include "compiler/infer/static_launches.h"

namespace qc::lower {

struct ExportedLoops {
  std::vector<StaticKernel> kernels;
  std::vector<Note> left_out;  // Why, for each other loop.
};

// `assumed` has the same loops with more constants. The loops in `kernels` are not host loops.
ExportedLoops export_loops(Program& program, std::span<const StaticLoop> loops,
                           std::span<const StaticLoop> assumed, std::span<const StaticKernel> kernels,
                           Type scalar);

}  // namespace qc::lower
