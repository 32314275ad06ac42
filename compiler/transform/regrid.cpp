#include "compiler/transform/regrid.h"

#include <algorithm>

#include "compiler/analysis/outline.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/neutral.h"
#include "compiler/ir/trace_back.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/registers.h"
#include "compiler/transform/unroll.h"

namespace qc::transform {
namespace {

using namespace ir;

// A fault and a printed line tell their position's place in the grid.
bool may_regrid(const Kernel& kernel, size_t least_rank) {
  return kernel.grid.size() >= least_rank && can_jam(kernel) && !contains(kernel.body, [&](const Inst& inst) {
           return analysis::may_fault(kernel, inst) || inst.op == Op::Print ||
                  (is_access(inst.op) && inst.access.flat);
         });
}

// Whether the value can be worked out before the loop over the last dimension.
bool is_settled(const Kernel& kernel, Value start) {
  return traces_back(kernel, start, [&](Value, const Inst* inst) {
    const bool moves = !inst || !is_pure(inst->op) ||
                       (inst->op == Op::Position && inst->dimension() == std::ssize(kernel.grid) - 1);
    return moves ? Traced::Refused : Traced::ByItsOperands;
  });
}

// Without its last dimension, such a grid would leave the device idle.
bool has_few_rows(const Kernel& kernel) {
  return std::all_of(kernel.grid.begin(), kernel.grid.end() - 1, [&](const Size& extent) {
    return (extent.is_constant() ? extent.factor : kernel.params[extent.param].range.high) <
           threshold::swept_rows();
  });
}

// Each update adds to a variable of its own instead.
class Totaller : public RegisterRewriter {
 public:
  Totaller(const Kernel& kernel, Builder& builder, std::span<const Inst* const> updates, Value column)
      : RegisterRewriter(kernel, builder), updates_(updates), column_(column) {}

 private:
  std::optional<size_t> assigned(const Inst& inst) const override {
    return inst.op == Op::Update
               ? std::optional<size_t>(std::ranges::find(updates_, &inst) - updates_.begin())
               : std::nullopt;
  }

  Values rewrite_simple(const Inst& inst) override {
    if (inst.op == Op::Position && inst.dimension() == std::ssize(source.grid) - 1) return {column_};
    const std::optional<size_t> which = assigned(inst);
    if (!which) return copy(inst);
    variables[*which] = b.op(inst.combine, variables[*which], (*this)[AccessOp{source, inst}.value()]);
    return {};
  }

  std::span<const Inst* const> updates_;
  Value column_;
};

bool runs_over_channels(const Kernel& kernel, Value index) {
  const Inst* loop = counted_by(kernel, index);
  return loop && trip_count(*loop).value_or(threshold::staged_rounds()) >= threshold::staged_rounds();
}

}  // namespace

std::optional<Kernel> sweep_last_dimension(const Kernel& kernel) {
  if (!contains(kernel.body, Op::Update) || !may_regrid(kernel, 2) || has_few_rows(kernel))
    return std::nullopt;
  std::vector<const Inst*> updates;
  const bool does_more = contains(kernel.body, [&](const Inst& inst) {
    if (inst.op != Op::Update)
      return inst.op == Op::While || (is_access(inst.op) && kernel.buffers[inst.buffer()].written);
    updates.push_back(&inst);
    const bool keeps_order = is_float(inst.operands.back().type) &&
                             (inst.combine == Op::Mul || kernel.reordering == Reordering::None);
    return keeps_order || inst.combine != updates.front()->combine ||
           !std::ranges::all_of(kernel.indices(inst), [&](Value index) { return is_settled(kernel, index); });
  });
  if (does_more) return std::nullopt;

  Interface interface = kernel;
  interface.grid.pop_back();
  Builder b(interface);
  Values start;
  for (const Inst* update : updates)
    start.push_back(constant(neutral(update->combine, update->operands.back().type)));
  const Values totals = b.loop(integer(0), b.add(b.size(kernel.grid.back()), -1), start,
                               [&](Value column, const Values& carried) {
                                 Totaller totaller(kernel, b, updates, column);
                                 totaller.variables = carried;
                                 totaller.emit(kernel.body);
                                 return totaller.variables;
                               });
  Rewriter after(kernel, b);
  for (size_t i = 0; i < updates.size(); ++i) {
    Values indices;
    for (const Value index : kernel.indices(*updates[i])) indices.push_back(emit_early(after, index));
    // What kept it inside may have been a branch around it.
    Access access = updates[i]->access;
    access.inside = 0;
    if (!wraps(access.mode)) access.mode = Boundary::Safe;
    b.update(updates[i]->buffer(), indices, updates[i]->combine, totals[i], access);
  }
  return b.finish();
}

std::optional<Kernel> turn_grid(const Kernel& kernel) {
  if (!contains(kernel.body, Op::For) || !may_regrid(kernel, 3) || contains(kernel.body, Op::Update))
    return std::nullopt;
  const int row = static_cast<int>(kernel.grid.size()) - 2;
  const Dependence by_column = Dependence::along(kernel, row + 1);
  const auto is_shared_along = [&](int dimension) {
    const Dependence moves = Dependence::along(kernel, dimension);
    return contains(kernel.body, [&](const Inst& inst) {
      return inst.op == Op::Load && by_column(inst.result()) && !moves(inst.result()) &&
             std::ranges::any_of(inst.operands,
                                 [&](Value index) { return runs_over_channels(kernel, index); });
    });
  };
  int other = row;
  while (other >= 0 && !is_shared_along(other)) --other;
  if (other < 0 || other == row) return std::nullopt;
  Interface interface = kernel;
  std::swap(interface.grid[other], interface.grid[row]);
  return rewrite(kernel, interface, [&](Rewriter& r, const Inst& inst) {
    if (inst.op != Op::Position || (inst.dimension() != other && inst.dimension() != row))
      return r.copy(inst);
    return Values{r.b.leaf(Op::Position, other + row - inst.dimension())};
  });
}

}  // namespace qc::transform
