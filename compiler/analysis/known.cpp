#include "compiler/analysis/known.h"

#include <algorithm>

namespace qc::analysis {

using ir::Op;

size_t result_index(const ir::Inst& inst, ir::Value value) {
  return std::ranges::find(inst.results, value) - inst.results.begin();
}

std::optional<Number> KnownValues::operator()(ir::Value value) {
  if (value.is_constant()) return value.number();
  if (const auto found = values_.find(value.id); found != values_.end()) return found->second;
  const ir::Inst* inst = kernel_.definition(value);
  const std::optional<Number> number = inst ? compute(*inst, value) : std::nullopt;
  return values_[value.id] = number;
}

int64_t KnownValues::size(const ir::Size& size) {
  if (!size.is_constant()) consulted[size.param] = true;
  return size.evaluate(params_);
}

std::optional<Number> KnownValues::compute(const ir::Inst& inst, ir::Value value) {
  if (inst.op == Op::Param) {
    consulted[inst.index] = true;
    return params_[inst.index];
  }
  if (!ir::is_arithmetic(inst.op) && inst.op != Op::If && !(inst.op == Op::Load && loader_))
    return std::nullopt;
  std::vector<Number> operands;
  for (const ir::Value& operand : inst.operands) {
    const std::optional<Number> number = (*this)(operand);
    if (!number) return std::nullopt;
    operands.push_back(*number);
  }
  if (inst.op == Op::If)
    return (*this)(inst.regions[operands[0].integer ? 0 : 1].yields[result_index(inst, value)]);
  return inst.op == Op::Load ? loader_(inst.index, operands) : ir::evaluate(inst.op, value.type, operands);
}

}  // namespace qc::analysis
