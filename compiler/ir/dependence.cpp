#include "compiler/ir/dependence.h"

#include <algorithm>

namespace qc::ir {

Dependence::Dependence(const Kernel& kernel, const std::function<bool(const Inst&)>& is_seed, bool in_step)
    : varies_(kernel.values.size()) {
  while (changed_) {
    changed_ = false;
    walk(kernel.body, [&](const Inst& inst) {
      if (!in_step || (inst.op != Op::AllAgree && inst.op != Op::Fold && inst.op != Op::Scan))
        visit(inst, is_seed(inst));
      else if (inst.op == Op::Scan)
        mark(inst.results.front(), true);
    });
  }
}

Dependence Dependence::on_position(const Kernel& kernel) {
  return {kernel, [&](const Inst& inst) {
            return inst.op == Op::Position || inst.op == Op::BlockPosition ||
                   (is_access(inst.op) && kernel.buffers[inst.index].written);
          }};
}

Dependence Dependence::along(const Kernel& kernel, int64_t dimension) {
  return {kernel, [&](const Inst& inst) { return inst.op == Op::Position && inst.dimension() == dimension; }};
}

Dependence Dependence::within_launch(const Kernel& kernel) {
  return {kernel, [](const Inst& inst) { return !is_arithmetic(inst.op) && inst.op != Op::Param; }};
}

bool Dependence::any(std::span<const Value> values) const {
  return std::any_of(values.begin(), values.end(), [this](Value value) { return (*this)(value); });
}

bool Dependence::diverges(const Inst& inst) const {
  if (inst.op == Op::While) return (*this)(inst.regions[0].yields[0]);
  return (inst.op == Op::If || inst.op == Op::For) &&
         any(std::span(inst.operands).first(inst.op == Op::For ? 2 : 1));
}

void Dependence::mark(Value value, bool varies) {
  if (!varies || varies_[value.id]) return;
  varies_[value.id] = true;
  changed_ = true;
}

void Dependence::visit(const Inst& inst, bool is_seed) {
  const bool is_for = inst.op == Op::For;
  const bool splits = is_seed || diverges(inst);
  if (inst.op == Op::If) {
    for (size_t i = 0; i < inst.results.size(); ++i) {
      mark(inst.results[i],
           splits || (*this)(inst.regions[0].yields[i]) || (*this)(inst.regions[1].yields[i]));
    }
  } else if (is_for || inst.op == Op::While) {
    const Block& body = inst.regions[0];
    if (is_for) mark(body.arguments[0], splits);
    for (size_t i = 0; i < inst.results.size(); ++i) {
      const bool varies =
          splits || (*this)(inst.operands[i + (is_for ? 2 : 0)]) || (*this)(body.yields[i + !is_for]);
      mark(body.arguments[i + is_for], varies);
      mark(inst.results[i], varies);
    }
  } else if (inst.op == Op::Lanes) {
    mark(inst.regions[0].arguments[0], is_seed || any(inst.operands));
    for (size_t i = 0; i < inst.results.size(); ++i)
      mark(inst.results[i], (*this)(inst.regions[0].yields[i]));
  } else {
    const bool varies = is_seed || any(inst.operands);
    for (const Value& result : inst.results) mark(result, varies);
    for (const Block& region : inst.regions) mark(region.arguments[0], varies);
  }
}

}  // namespace qc::ir
