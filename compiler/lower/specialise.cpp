#include "compiler/lower/specialise.h"

#include <algorithm>
#include <set>

#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;

class Pinner {
 public:
  explicit Pinner(Lowered& lowered) : kernel_(lowered.kernel), sources_(lowered.params) {}

  void run() {
    for (size_t i = 0; i < kernel_.buffers.size(); ++i) {
      const std::vector<ir::Size>& extents = kernel_.buffers[i].extents;
      if (extents.size() > 2) pin_if_few(extents[2]);
      if (!is_table(static_cast<int>(i))) continue;
      for (const ir::Size& extent : extents) pin(extent.param);
    }
    if (kernel_.grid.size() > 1) pin_if_few(kernel_.grid.back());
    ir::walk(kernel_.body, [&](const ir::Inst& inst) {
      if (inst.op == Op::For) pin_bounds(inst);
    });
  }

 private:
  void pin(int param) {
    if (param >= 0 && sources_[param].value) sources_[param].pinned = sources_[param].value->integer;
  }

  int64_t actual(const ir::Size& size) const {
    if (size.is_constant()) return size.factor;
    return sources_[size.param].value.value_or(Number::of_integer(threshold::pinned_table() + 1)).integer *
           size.factor;
  }

  void pin_if_few(const ir::Size& size) {
    if (actual(size) <= 4) pin(size.param);
  }

  // A small array that is only updated, or is read alike by all positions.
  bool is_table(int buffer) const {
    int64_t count = 1;
    for (const ir::Size& extent : kernel_.buffers[buffer].extents)
      count = std::min(count * actual(extent), threshold::pinned_table() + 1);
    return count <= threshold::pinned_table() && !ir::contains(kernel_.body, [&](const ir::Inst& inst) {
             if (!ir::is_access(inst.op) || inst.index != buffer || inst.op == Op::Update) return false;
             return inst.op != Op::Load || varying_.any(inst.operands);
           });
  }

  std::optional<Number> evaluate(ir::Value value, std::set<int>& params, int& budget) const {
    if (value.is_constant()) return value.number();
    const ir::Inst* inst = kernel_.definition(value);
    if (inst && inst->op == Op::Param) return params.insert(inst->index), sources_[inst->index].value;
    if (!inst || !ir::is_arithmetic(inst->op) || --budget < 0) return std::nullopt;
    std::vector<Number> operands;
    for (const ir::Value& operand : inst->operands) {
      const std::optional<Number> number = evaluate(operand, params, budget);
      if (!number) return std::nullopt;
      operands.push_back(*number);
    }
    return ir::evaluate(inst->op, value.type, operands);
  }

  void pin_bounds(const ir::Inst& loop) {
    // What the bounds share may be anything, as in pos-r..pos+r.
    ir::Affine span = ir::Affine::of(kernel_, loop.operands[1]);
    span.add(ir::Affine::of(kernel_, loop.operands[0]), -1);
    auto rounds = static_cast<double>(span.constant);
    std::set<int> params;
    int budget = 500;
    for (const auto& [value, coefficient] : span.terms) {
      const std::optional<Number> number = evaluate(value, params, budget);
      if (!number) return;
      rounds += number->as_double() * static_cast<double>(coefficient);
    }
    if (rounds >= threshold::pinned_rounds()) return;
    for (int param : params) pin(param);
  }

  const ir::Kernel& kernel_;
  std::vector<ParamSource>& sources_;
  ir::Dependence varying_ = ir::Dependence::on_position(kernel_);
};

}  // namespace

void pin_small_parameters(Lowered& lowered) { Pinner(lowered).run(); }

ir::Kernel specialise(const ir::Kernel& kernel, std::span<const ParamSource> sources) {
  const auto fix = [&](std::vector<ir::Size>& sizes) {
    for (ir::Size& size : sizes) {
      if (!size.is_constant() && sources[size.param].pinned)
        size = {size.factor * *sources[size.param].pinned};
    }
  };
  ir::Interface interface = kernel;
  fix(interface.grid);
  for (ir::Buffer& buffer : interface.buffers) fix(buffer.extents);
  return ir::rewrite_as_written(kernel, interface, [&](ir::Rewriter& r, const ir::Inst& inst) {
    if (inst.op != Op::Param || !sources[inst.index].pinned) return r.copy(inst);
    return ir::Values{ir::integer(*sources[inst.index].pinned, inst.result().type)};
  });
}

}  // namespace qc::lower
