#include "compiler/transform/interchange.h"

#include <algorithm>

#include "compiler/ir/dead_code.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

Value counter_of(const Inst& loop) { return loop.regions[0].arguments[0]; }

int64_t uses(const Block& block, Value value) {
  int64_t count = std::ranges::count(block.yields, value);
  for (const auto& inst : block.insts) {
    count += std::ranges::count(inst->operands, value);
    for (const Block& region : inst->regions) count += uses(region, value);
  }
  return count;
}

// Whether each value that the loops carry only gathers one term in each round of the inner one.
bool only_reduces(const Kernel& kernel, const Inst& outer, const Inst& inner) {
  const Block& around = outer.regions[0];
  const Block& body = inner.regions[0];
  if (around.yields != inner.results || inner.results.size() != outer.results.size()) return false;
  for (size_t i = 0; i < body.yields.size(); ++i) {
    const Inst* step = kernel.definition(body.yields[i]);
    const Value total = body.arguments[i + 1];
    if (!step || (step->op != Op::Add && step->op != Op::Min && step->op != Op::Max) ||
        std::ranges::count(step->operands, total) != 1 || uses(body, total) != 1 ||
        uses(body, body.yields[i]) != 1 || inner.operands[i + 2] != around.arguments[i + 1] ||
        uses(around, around.arguments[i + 1]) != 1)
      return false;
  }
  return !contains(around, [&](const Inst& inst) { return has_effect(kernel, inst); });
}

// Whether some load at the position moves down with `down` and along the row with `across`.
bool has_walk(const Kernel& kernel, const Inst& nest, Value down, Value across) {
  const Dependence varies = Dependence::on_position(kernel);
  return contains(nest.regions[0], [&](const Inst& inst) {
    if (inst.op != Op::Load || inst.operands.size() < 2 || !varies.any(inst.operands)) return false;
    return Affine::of(kernel, inst.operands[0]).coefficient(down) != 0 &&
           Affine::of(kernel, inst.operands[1]).coefficient(across) != 0;
  });
}

const Inst* loop_to_swap_with(const Kernel& kernel, const Inst& outer) {
  if (!trip_count(outer) || outer.regions[0].insts.empty()) return nullptr;
  const Block& around = outer.regions[0];
  const Inst& inner = *around.insts.back();
  const bool is_perfect =
      trip_count(inner) && std::all_of(around.insts.begin(), around.insts.end() - 1,
                                       [](const auto& inst) { return inst->regions.empty(); });
  const bool swaps = is_perfect && only_reduces(kernel, outer, inner) &&
                     has_walk(kernel, outer, counter_of(inner), counter_of(outer)) &&
                     !has_walk(kernel, outer, counter_of(outer), counter_of(inner));
  return swaps ? &inner : nullptr;
}

}  // namespace

Kernel walk_rows_first(const Kernel& kernel) {
  return rewrite(kernel, [&](Rewriter& r, const Inst& outer) {
    const Inst* inner = loop_to_swap_with(kernel, outer);
    if (!inner) return r.copy(outer);
    const auto row = [&](Value down, const Values& start) {
      return r.b.loop(outer.operands[0], outer.operands[1], start, [&](Value across, Values arguments) {
        r.bind(counter_of(outer), across);
        for (const auto& inst : outer.regions[0].insts) {
          if (inst.get() != inner) r.emit(*inst);
        }
        arguments.insert(arguments.begin(), down);
        return r.emit(inner->regions[0], arguments);
      });
    };
    return r.b.loop(inner->operands[0], inner->operands[1], r[std::span(outer.operands).subspan(2)], row);
  });
}

}  // namespace qc::transform
