#include "compiler/ir/ownership.h"

#include <algorithm>

#include "compiler/ir/affine.h"

namespace qc::ir {
namespace {

// Whether the index differs wherever the coordinate does, and depends on nothing else that changes in a
// launch.
bool identifies(const Kernel& kernel, const Dependence& changes, Value index, int dimension) {
  int found = 0;
  for (const auto& [value, coefficient] : Affine::of(kernel, index).terms) {
    const Inst* position = kernel.definition(value, Op::Position);
    const bool is_wanted = position && position->dimension() == dimension &&
                           std::abs(coefficient) < (1 << 30) &&
                           std::abs(coefficient) * kernel.range(value).high <= Interval::of(Type::I32).high;
    if (!is_wanted && changes(value)) return false;
    found += is_wanted;
  }
  return found == 1;
}

}  // namespace

bool is_partitioned(const Kernel& kernel, const Dependence& changes, int buffer) {
  if (kernel.buffers[buffer].space == Space::Private || (kernel.ordered && kernel.block.empty())) return true;
  std::vector<const Inst*> accesses;
  walk(kernel.body, [&](const Inst& inst) {
    if (is_access(inst.op) && inst.buffer() == buffer) accesses.push_back(&inst);
  });
  const auto separates = [&](size_t d, int dimension) {
    return std::ranges::all_of(accesses, [&](const Inst* inst) {
      return !inst->access.flat && (!wraps(inst->access.mode) || (inst->access.inside >> d & 1)) &&
             kernel.indices(*inst)[d] == kernel.indices(*accesses[0])[d] &&
             identifies(kernel, changes, kernel.indices(*inst)[d], dimension);
    });
  };
  for (int dimension = 0; dimension < std::ssize(kernel.grid); ++dimension) {
    bool is_separated = kernel.grid[dimension] == Size{1};
    for (size_t d = 0; d < kernel.buffers[buffer].extents.size(); ++d)
      is_separated = is_separated || separates(d, dimension);
    if (!is_separated) return false;
  }
  return true;
}

bool are_apart(const Kernel& kernel, const Inst& one, const Inst& other) {
  if (one.buffer() != other.buffer()) return true;
  for (size_t d = 0; d < kernel.indices(one).size(); ++d) {
    const Value a = one.operands[d];
    const Value b = other.operands[d];
    if (!((one.access.inside & other.access.inside) >> d & 1) || a.type != b.type) continue;
    if (const Affine gap = difference(kernel, a, b); gap.is_constant() && gap.constant != 0) return true;
  }
  return false;
}

std::optional<Op> only_update(const Kernel& kernel, int buffer) {
  std::optional<Op> combine;
  const bool has_other_use = contains(kernel.body, [&](const Inst& inst) {
    if (!is_access(inst.op) || inst.buffer() != buffer) return false;
    combine = combine.value_or(inst.combine);
    return inst.op != Op::Update || inst.combine != combine;
  });
  return has_other_use ? std::nullopt : combine;
}

}  // namespace qc::ir
