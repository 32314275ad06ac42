// An instruction costs the same for a vector as for one number, unless it is an access whose lanes lie apart.
// So the choice turns on which way the accesses of the long loops move: with the position, with the counter,
// or with neither. A team also pays for the steps in which it combines its members' values, and runs all that
// it does not share for a single position.
#include "compiler/schedule/teams/costs.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/dependence.h"
#include "compiler/ir/views.h"
#include "compiler/loops/late.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/unroll.h"

namespace qc::teams {
namespace {

using namespace ir;

constexpr double usual_rounds = 256;
constexpr double rounds_given_by_data = 20;
constexpr int64_t longest_stride = 4;
// What all rows load alike is loaded once for a tile of them.
constexpr double rows_in_a_tile = 12;
constexpr double vector_cost = 1.5;
constexpr double access_cost = 1.5;
constexpr double transcendental_cost = 20;
constexpr double combining_cost = 14;
// The wait for the round before, and its branch.
constexpr double least_round_cost = 4;

// The lanes differ in `variable`, and so in all that `moves`.
struct Spread {
  int lanes = 1;
  std::function<bool(Value)> is_variable;
  std::function<bool(Value)> moves = [](Value) { return false; };
  std::function<bool(Value)> is_same_in_all_rows = [](Value) { return false; };
};

class Weigher {
 public:
  Weigher(const analysis::Outline& outline, const Machine& machine)
      : outline_(outline),
        kernel_(outline.kernel),
        machine_(machine),
        is_loaded_(kernel_, [](const Inst& inst) { return inst.op == Op::Load; }) {}

  Costs weigh() {
    costs_.alone = cost(kernel_.body, {});
    costs_.as_team = as_team(kernel_.body);
    costs_.side_by_side = costs_.alone;
    if (kernel_.ordered || kernel_.grid.empty()) return std::move(costs_);
    const Dependence moves = Dependence::along_row(kernel_);
    const auto is_column = [&](Value value) { return kernel_.definition(value, Op::Position) != nullptr; };
    const Size& row = kernel_.grid.back();
    const auto busy = static_cast<double>(row.is_constant() ? std::min<int64_t>(row.factor, machine_.lanes)
                                                            : machine_.lanes);
    const int64_t rank = std::ssize(kernel_.grid);
    const Dependence by_row = Dependence::down_column(kernel_);
    const auto ignores_row = [&](Value value) { return rank > 1 && !by_row(value); };
    costs_.gathers = costs_.walks = false;
    costs_.side_by_side =
        cost(kernel_.body, {machine_.lanes, is_column, std::cref(moves), ignores_row}) / busy;
    return std::move(costs_);
  }

 private:
  double rounds(const Inst& loop) const {
    if (const std::optional<int64_t> known = transform::trip_count(loop)) return static_cast<double>(*known);
    if (loop.op != Op::For) return rounds_given_by_data;
    const Affine span = difference(kernel_, ForOp(loop).last(), ForOp(loop).first());
    if (span.is_constant()) return static_cast<double>(std::max<int64_t>(span.constant + 1, 0));
    const double most = static_cast<double>(kernel_.range(ForOp(loop).last()).high) -
                        static_cast<double>(kernel_.range(ForOp(loop).first()).low) + 1;
    const bool is_data =
        std::ranges::any_of(span.terms, [&](const Affine::Term& term) { return is_loaded_(term.value); });
    return std::clamp(most, 0.0, is_data ? rounds_given_by_data : usual_rounds);
  }

  bool is_long(const Inst& loop) const {
    const bool is_known =
        loop.op == Op::For && difference(kernel_, ForOp(loop).last(), ForOp(loop).first()).is_constant();
    return loop.op == Op::For && (rounds(loop) >= threshold::shared_rounds() ||
                                  (!is_known && rounds(loop) == rounds_given_by_data));
  }

  // How far neighbouring lanes lie apart in an index, at most. Halving or clamping it brings them no further.
  std::optional<int64_t> step(Value index, const Spread& spread) const {
    int64_t total = 0;
    for (const auto& [value, coefficient] : Affine::of(kernel_, index).terms) {
      if (!spread.moves(value)) continue;
      std::optional<int64_t> own = spread.is_variable(value) ? std::optional(1) : std::nullopt;
      const Inst* inst = kernel_.definition(value);
      if (inst &&
          (inst->op == Op::Div || inst->op == Op::Rem || inst->op == Op::Shr || inst->op == Op::Min ||
           inst->op == Op::Max || (inst->op == Op::Convert && is_integer(inst->operands[0].type))) &&
          (inst->operands.size() == 1 || !spread.moves(inst->operands[1])))
        own = step(inst->operands[0], spread);
      if (!own || std::abs(coefficient) > longest_stride) return std::nullopt;
      total += *own * std::abs(coefficient);
    }
    return total;
  }

  bool steps_with_a_counter(Value index) const {
    return std::ranges::any_of(Affine::of(kernel_, index).terms, [&](const Affine::Term& term) {
      return counted_by(kernel_, term.value) && std::abs(term.coefficient) <= longest_stride;
    });
  }

  bool walks_along_row(const Inst& access) const {
    return std::ranges::any_of(kernel_.indices(access), [&](Value index) {
      return std::ranges::any_of(Affine::of(kernel_, index).terms, [&](const Affine::Term& term) {
        const Inst* loop = counted_by(kernel_, term.value);
        return loop && std::abs(term.coefficient) <= longest_stride && rounds(*loop) > rounds_given_by_data;
      });
    });
  }

  double cost_of_access(const Inst& inst, const Spread& spread) {
    const AccessOp access{kernel_, inst};
    if (spread.lanes == 1 || (inst.op == Op::Load && std::ranges::none_of(access.indices(), spread.moves)))
      return access_cost;
    if (inst.op != Op::Load && inst.op != Op::Store) return machine_.gather_cost * spread.lanes;
    int64_t widest = 1;
    int64_t stride = 1;
    for (size_t d = access.indices().size(); d-- > 0;) {
      const bool is_wrapped =
          machine_.gathers_wrapped && wraps(inst.access.mode) && !(inst.access.inside >> d & 1);
      const int64_t own = step(access.indices()[d], spread).value_or(longest_stride + 1);
      widest = std::max(widest, own * (is_wrapped ? longest_stride + 1 : stride));
      const Size& extent = access.buffer().extents[d];
      stride =
          std::min(extent.is_constant() ? stride * extent.factor : longest_stride + 1, longest_stride + 1);
    }
    if (widest <= longest_stride || access.buffer().space != Space::Global)
      return access_cost * vector_cost * static_cast<double>(widest);
    if (is_in_long_loop_ && inst.op == Op::Load && spread.is_same_in_all_rows(inst.result()))
      return machine_.gather_cost * spread.lanes / rows_in_a_tile;
    costs_.gathers |= is_in_long_loop_;
    const auto is_data = [&](Value index) { return spread.moves(index) && is_loaded_(index); };
    const bool is_row =
        is_in_long_loop_ && walks_along_row(inst) && std::ranges::none_of(access.indices(), is_data);
    costs_.walks |= is_in_long_loop_ && std::ranges::any_of(access.indices(), [&](Value index) {
                      return steps_with_a_counter(index);
                    });
    return (is_row ? machine_.row_gather_cost : machine_.gather_cost) * spread.lanes;
  }

  double cost(const Inst& inst, const Spread& spread) {
    if (is_access(inst.op)) return cost_of_access(inst, spread);
    const bool parts = std::ranges::any_of(
        is_loop(inst.op) ? LoopOp{inst}.bounds() : ValueSpan(inst.operands), spread.moves);
    if (!is_control(inst.op))
      return (is_transcendental(inst.op) ? transcendental_cost : 1) * (parts ? vector_cost : 1);
    const bool was_in_long_loop = std::exchange(is_in_long_loop_, is_in_long_loop_ || is_long(inst));
    double inner = 0;
    for (const Block& region : inst.regions) inner += cost(region, spread);
    is_in_long_loop_ = was_in_long_loop;
    // Lanes that part wait for the slowest.
    return inst.op == Op::If ? inner + 2
                             : rounds(inst) * std::max(inner + 1, least_round_cost) * (parts ? 2 : 1);
  }

  double cost(const Block& block, const Spread& spread) {
    double total = 0;
    for (const auto& inst : block.insts) total += cost(*inst, spread);
    return total;
  }

  double cost(const SharedLoop& shared) {
    const ForOp loop(*shared.loop);
    const Values own(loop.body().arguments);
    const std::set<int> moving = loops::late_values(outline_, loop.inst, own).ids;
    const Spread spread{machine_.lanes, [&](Value value) { return std::ranges::count(own, value) > 0; },
                        [&](Value value) { return moving.contains(value.id); }};
    const bool was_in_long_loop = std::exchange(is_in_long_loop_, true);
    const double step = cost(loop.body(), spread) * (shared.may_fail ? 1.5 : 1) +
                        combining_cost * static_cast<double>(shared.running.size());
    is_in_long_loop_ = was_in_long_loop;
    return (rounds(loop.inst) / machine_.lanes + 0.5) * (step + 1) +
           combining_cost * static_cast<double>(shared.variables.size() + 1);
  }

  // Chooses the loops from the inside out.
  double as_team(const Block& block) {
    double total = 0;
    for (const auto& inst : block.insts) {
      const size_t outside = costs_.loops.size();
      double inner = 0;
      for (const Block& region : inst->regions) inner += as_team(region);
      double own = costs_.loops.size() == outside ? cost(*inst, {})
                   : is_loop(inst->op)            ? rounds(*inst) * inner
                                                  : inner;
      std::optional<SharedLoop> shared = is_long(*inst) ? as_shared(outline_, *inst) : std::nullopt;
      if (shared && cost(*shared) * 100 < own * static_cast<double>(threshold::team_cost())) {
        own = std::min(own, cost(*shared));
        costs_.loops.erase(costs_.loops.begin() + static_cast<ptrdiff_t>(outside), costs_.loops.end());
        costs_.loops.push_back(std::move(*shared));
      }
      total += own;
    }
    return total;
  }

  const analysis::Outline& outline_;
  const Kernel& kernel_;
  Machine machine_;
  Dependence is_loaded_;
  bool is_in_long_loop_ = false;
  Costs costs_;
};

}  // namespace

Costs weigh(const analysis::Outline& outline, const Machine& machine) {
  return Weigher(outline, machine).weigh();
}

Kernel share_loops(const Kernel& kernel, const Machine& machine, Team team) {
  const analysis::Outline outline(kernel);
  return share_loops(outline, weigh(outline, machine).loops, team);
}

}  // namespace qc::teams
