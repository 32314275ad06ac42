#include "compiler/schedule/cpu/effort.h"

#include <algorithm>

#include "compiler/ir/dependence.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {
namespace {

// About how many instructions the vector border has for an access: a test, and a path for each answer.
constexpr int64_t guarded_access_code = 45;

}  // namespace

bool affords_tiles(const ir::Kernel& kernel) {
  return transform::code_size(kernel.body) <= threshold::vectorised_code();
}

int choose_border_lanes(const ir::Kernel& kernel, int lanes, const Target& target) {
  if (lanes == 1 || !kernel.block.empty()) return lanes;
  const ir::Dependence moves = ir::Dependence::along_row(kernel);
  int64_t size = 0;
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    const bool is_guarded = is_access(inst.op) && !inst.access.flat && moves.any(kernel.indices(inst));
    size += is_guarded ? guarded_access_code : 1;
  });
  if (size > threshold::vector_border_code()) return 1;
  // Indices take 32 bits, so narrow lanes gain nothing at the border. Outputs and loops want equal lanes.
  const bool needs_all = !kernel.outputs.empty() || ir::contains(kernel.body, ir::Op::While);
  return needs_all ? lanes : std::min(lanes, target.vector_bytes / 4);
}

bool affords_optimising(const ir::Kernel& scheduled) {
  return transform::code_size(scheduled.body) <= threshold::optimised_code();
}

}  // namespace qc::schedule::cpu
