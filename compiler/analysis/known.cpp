#include "compiler/analysis/known.h"

#include "compiler/ir/views.h"

namespace qc::analysis {

using ir::Op;

std::optional<Number> KnownValues::operator()(ir::Value value) {
  if (value.is_constant()) return value.number();
  if (const auto found = values_.find(value.id); found != values_.end()) return found->second;
  const ir::Inst* inst = kernel_.definition(value);
  const std::optional<Number> number = inst ? compute(*inst, value) : std::nullopt;
  return values_[value.id] = number;
}

int64_t KnownValues::size(const ir::Size& size) {
  constexpr int64_t usual_size = 1 << 11;
  if (size.param >= std::ssize(params_)) return usual_size;
  if (!size.is_constant()) consulted[size.param] = true;
  return size.evaluate(params_);
}

std::optional<Number> KnownValues::compute(const ir::Inst& inst, ir::Value value) {
  if (inst.op == Op::Param) {
    if (inst.param() >= std::ssize(params_)) return std::nullopt;
    consulted[inst.param()] = true;
    return params_[inst.param()];
  }
  if (!ir::is_arithmetic(inst.op) && inst.op != Op::If && !(inst.op == Op::Load && loader_))
    return std::nullopt;
  std::vector<Number> operands;
  for (const ir::Value& operand : inst.operands) {
    const std::optional<Number> number = (*this)(operand);
    if (!number) return std::nullopt;
    operands.push_back(*number);
  }
  if (inst.op == Op::If) return (*this)(ir::chosen(inst, value, operands[0].is_true()));
  return inst.op == Op::Load ? loader_(inst.buffer(), operands) : ir::evaluate(inst.op, value.type, operands);
}

}  // namespace qc::analysis
