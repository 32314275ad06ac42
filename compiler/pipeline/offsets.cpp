#include "compiler/pipeline/offsets.h"

#include <numeric>

#include "compiler/ir/views.h"

namespace qc::pipeline {

using namespace ir;

int64_t product(std::span<const int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies<>());
}

Offsets::Offsets(const Kernel& kernel, std::span<const Number> params)
    : kernel(kernel),
      consulted(params.size()),
      params_(params),
      grid(extents(kernel.grid)),
      bounds(kernel, [this](Value value) -> std::optional<Interval> {
        const Inst* inst = this->kernel.definition(value);
        if (inst && inst->op == Op::Position) return Interval{0, grid[inst->dimension()] - 1};
        if (!inst || inst->op != Op::Param) return std::nullopt;
        consulted[inst->param()] = true;
        return Interval::of(Number::of_integer(params_[inst->param()].integer, value.type));
      }) {}

Extents Offsets::extents(std::span<const Size> sizes) {
  Extents values;
  for (const Size& size : sizes) {
    if (!size.is_constant()) consulted[size.param] = true;
    values.push_back(size.evaluate(params_));
  }
  return values;
}

std::optional<Offset> Offsets::of(const Inst& access) {
  const Extents shape = extents(kernel.buffers[access.buffer()].extents);
  std::optional<Affine> form = Affine::of_constant(0);
  for (size_t d = 0; d < shape.size(); ++d) {
    const Value index = kernel.indices(access)[d];
    const bool is_inside = bounds.interval(index).within(0, shape[d] - 1);
    form = form && is_inside ? combine(shape[d], *form, 1, bounds.form(index)) : std::nullopt;
  }
  if (!form) return std::nullopt;
  Offset offset{form->constant, Extents(grid.size())};
  for (const Affine::Term& term : form->terms) {
    if (const Inst* position = kernel.definition(term.value, Op::Position)) {
      offset.steps[position->dimension()] += term.coefficient;
    } else if (counted_by(kernel, term.value)) {
      offset.counters.push_back(term);
    } else {
      return std::nullopt;
    }
  }
  return offset;
}

Interval Offsets::spread(const Offset& offset) {
  return bounds.interval(Affine{Type::I64, offset.constant, offset.counters});
}

}  // namespace qc::pipeline
