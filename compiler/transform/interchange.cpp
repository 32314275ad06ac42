#include "compiler/transform/interchange.h"

#include <algorithm>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/ir/views.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

int64_t uses(const Block& block, Value value) {
  int64_t count = std::ranges::count(block.yields, value);
  for (const auto& inst : block.insts) {
    count += std::ranges::count(inst->operands, value);
    for (const Block& region : inst->regions) count += uses(region, value);
  }
  return count;
}

// Whether each value that the loops carry only gathers one term in each round of the inner one.
bool only_reduces(const Kernel& kernel, const ForOp& outer, const ForOp& inner) {
  const Block& around = outer.body();
  const Block& body = inner.body();
  if (around.yields != inner.inst.results) return false;
  for (size_t i = 0; i < inner.next().size(); ++i) {
    const Inst* step = kernel.definition(inner.next()[i]);
    const Value total = inner.carried()[i];
    if (!step || (step->op != Op::Add && step->op != Op::Min && step->op != Op::Max) ||
        std::ranges::count(step->operands, total) != 1 || uses(body, total) != 1 ||
        uses(body, inner.next()[i]) != 1 || inner.start()[i] != outer.carried()[i] ||
        uses(around, outer.carried()[i]) != 1)
      return false;
  }
  return !contains(around, [&](const Inst& inst) { return has_effect(kernel, inst); });
}

// Whether some load at the position moves down with `down` and along the row with `across`.
bool has_walk(const Kernel& kernel, const ForOp& nest, Value down, Value across) {
  const Dependence varies = Dependence::on_position(kernel);
  return contains(nest.body(), [&](const Inst& inst) {
    if (inst.op != Op::Load || inst.operands.size() < 2 || !varies.any(inst.operands)) return false;
    const ValueSpan indices = kernel.indices(inst);
    return Affine::of(kernel, indices[0]).coefficient(down) != 0 &&
           Affine::of(kernel, indices[1]).coefficient(across) != 0;
  });
}

std::optional<ForOp> loop_to_swap_with(const Kernel& kernel, const ForOp& outer) {
  const auto& insts = outer.body().insts;
  const auto is_straight = [](const auto& inst) { return inst->regions.empty(); };
  if (insts.empty() || !trip_count(*insts.back()) ||
      !std::all_of(insts.begin(), insts.end() - 1, is_straight))
    return std::nullopt;
  const ForOp inner(*insts.back());
  const bool swaps = only_reduces(kernel, outer, inner) &&
                     has_walk(kernel, outer, inner.counter(), outer.counter()) &&
                     !has_walk(kernel, outer, outer.counter(), inner.counter());
  return swaps ? std::optional(inner) : std::nullopt;
}

Values swap_loops(Rewriter& r, const ForOp& outer, const ForOp& inner) {
  const auto row = [&](Value down, const Values& start) {
    return r.b.loop(outer.first(), outer.last(), start, [&](Value across, const Values& carried) {
      r.bind(outer.counter(), across);
      for (const auto& inst : outer.body().insts) {
        if (inst.get() != &inner.inst) r.emit(*inst);
      }
      return r.emit_round(inner, down, carried);
    });
  };
  return r.b.loop(inner.first(), inner.last(), r[outer.start()], row);
}

}  // namespace

Kernel walk_rows_first(const Kernel& kernel) {
  return rewrite(kernel, [&](Rewriter& r, const Inst& inst) {
    const std::optional<ForOp> inner =
        trip_count(inst) ? loop_to_swap_with(kernel, ForOp(inst)) : std::nullopt;
    return inner ? swap_loops(r, ForOp(inst), *inner) : r.copy(inst);
  });
}

}  // namespace qc::transform
