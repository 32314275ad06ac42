#pragma once

#include <set>

#include "compiler/ir/ir.h"

namespace qc::ir {

enum class Traced : uint8_t { Accepted, Refused, ByItsOperands };

// Whether `judge` accepts all that the value is computed from. It is asked once for each value that is not a
// constant, with its definition, which is null for a block's argument.
template <class Judge>
bool traces_back(const Kernel& kernel, Value start, const Judge& judge) {
  std::set<int> seen;
  for (Values pending{start}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (value.is_constant() || !seen.insert(value.id).second) continue;
    const Inst* inst = kernel.definition(value);
    const Traced verdict = judge(value, inst);
    if (verdict == Traced::Accepted) continue;
    if (verdict == Traced::Refused || !inst) return false;
    pending.insert(pending.end(), inst->operands.begin(), inst->operands.end());
  }
  return true;
}

}  // namespace qc::ir
