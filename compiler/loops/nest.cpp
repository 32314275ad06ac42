#include "compiler/loops/nest.h"

#include <algorithm>
#include <cmath>

#include "compiler/analysis/work.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/views.h"
#include "compiler/loops/cuts.h"
#include "compiler/support/thresholds.h"

namespace qc::loops {
namespace {

using analysis::may_fault;
using ast::LoopOrder;
using ir::Affine;
using ir::Inst;
using ir::Interval;
using ir::Op;
using ir::Value;
using Kind = Carried::Kind;

constexpr int64_t most_positions = std::numeric_limits<int32_t>::max();

struct Choice {
  NestPlan plan;
  std::vector<int64_t> extents;
  int64_t positions = 0;
  Obstacle obstacle;
  std::vector<Span> spans;  // Their dimensions are filled in last.
  Shape table;
  int64_t run_length = 0;
};

// Plans the nest that one For heads.
class Planner {
 public:
  Planner(Prover& prover, const NestOptions& options, const Inst& nest)
      : prover_(prover),
        outline_(prover.outline),
        kernel_(prover.kernel),
        options_(options),
        nest_(nest),
        carried_(classify_carried(outline_, nest)),
        may_fault_(
            !options.is_for_export &&
            ir::contains(ir::ForOp(nest).body(), [&](const Inst& inst) { return may_fault(kernel_, inst); })),
        keeps_last_(std::ranges::any_of(
            carried_, [](const Carried& c) { return c.kind != Kind::Reduction && !c.is_mark; })) {}

  Choice run() {
    if (order(nest_) == LoopOrder::Serial) return {.obstacle = {Obstacle::Kind::Attribute}};
    for (size_t i = 0; i < carried_.size(); ++i) {
      if (carried_[i].kind == Kind::Recurrence || (carried_[i].kind == Kind::Best && !can_search()))
        return {.obstacle = recurrence(i)};
      if (carried_[i].kind == Kind::Reduction && !commutes(carried_[i].combine, nest_.results[i].type) &&
          order(nest_) != LoopOrder::Parallel)
        return {.obstacle = {Obstacle::Kind::Product, carried_name(kernel_, carried_[i])}};
    }
    return choose({.nest = &nest_, .carried = carried_});
  }

  // Each of the next three is for a nest that run() leaves in order, and gives no positions if it does not
  // apply.

  // The interpreter could launch the inner loops too, but would judge them anew at each step.
  Choice with_steps() {
    const Inst* inner = may_box() ? inner_loop(nest_) : nullptr;
    const auto repays = [&](threshold::Threshold steps) {
      return work_of(prover_, *inner) * static_cast<double>(steps()) >= options_.launch_work;
    };
    if (!inner || !repays(threshold::steps_for_a_launch)) return {};
    if (!repays(threshold::gpu_steps_for_a_launch) && options_.has_gpu && options_.has_gpu()) return {};
    Choice choice = choose({.nest = &nest_, .is_stepped = true});
    return choice.plan.has_boxes() || choice.plan.scratch.empty() ? choice : Choice{};
  }

  // The nest keeps its order within each position, and the one loop in it is freed of what it carries.
  Choice with_tables() {
    const Inst* inner = may_box() && repays_survey() ? only_loop(nest_) : nullptr;
    if (!inner || inner->results.empty() || !prover_.trips(*inner).is_single()) return {};
    Late late = late_values(outline_, nest_, rewritten_loads(outline_, nest_));
    const Shape table{prover_.trips(nest_).high, prover_.trips(*inner).high};
    const auto suits_table = [&](Value result) {
      return !late(result) && result.type != Type::Bool && outline_.uses(result).empty();
    };
    if (!std::ranges::all_of(inner->results, suits_table) || table[1] > most_positions ||
        (table.count() >= threshold::wide_count() && !kernel_.wide))
      return {};
    Choice choice = choose({.nest = &nest_, .tabulated = inner, .late = std::move(late)});
    choice.table = table;
    const bool is_freed = choice.plan.axes.size() == 1 && choice.plan.axes[0].loop == inner;
    return is_freed && options_.has_gpu && options_.has_gpu() ? choice : Choice{};
  }

  Choice with_scans() {
    if (!options_.allows_scans || kernel_.reordering == ir::Reordering::None || !repays_survey()) return {};
    const int64_t trips = prover_.trips(nest_).high;
    const int64_t run = run_length(trips);
    std::optional<Scans> scans = find_scans(prover_, nest_, carried_, run);
    if (!scans) return {};
    const int64_t runs = (trips - 1) / run + 1;
    Choice choice{.plan = {.nest = &nest_,
                           .axes = {{&nest_}},
                           .carried = std::move(scans->carried),
                           .slots = std::move(scans->slots),
                           .late = std::move(scans->late)},
                  .extents = {runs},
                  .positions = trips,
                  .table = {runs + 1},
                  .run_length = run};
    if (!choice.plan.has_scans()) return {};
    ConflictScope scope{nest_, nest_};
    for (const Slots& slots : choice.plan.slots) scope.exempt.insert(slots.buffer);
    Conflicts conflicts = find_conflicts(prover_, scope);
    choice.plan.scratch = std::move(conflicts.scratch);
    return conflicts.writer || !conflicts.contended.empty() ? Choice{} : choice;
  }

 private:
  bool repays_survey() {
    const Interval trips = prover_.trips(nest_);
    return order(nest_) == LoopOrder::Inferred && trips.is_single() &&
           trips.within(threshold::enough_positions(), most_positions) &&
           work_of(prover_, nest_) >=
               options_.launch_work * static_cast<double>(threshold::launches_to_repay_survey());
  }

  int64_t run_length(int64_t trips) {
    constexpr int64_t granule = 64;
    const auto for_work = static_cast<int64_t>(static_cast<double>(threshold::scan_run_work() * trips) /
                                               work_of(prover_, nest_));
    const int64_t length =
        std::clamp(for_work, (trips - 1) / threshold::scan_runs() + 1,
                   std::max((trips - 1) / threshold::scan_runs(), trips / threshold::few_positions()) + 1);
    // Whole vectors, and no power of two, which would put the starts of all runs in one set of the cache.
    return length < granule ? length : (length / granule | 1) * granule;
  }

  // Several launches for one nest could not report its variables, or its first error.
  bool may_box() const {
    return !options_.is_for_export && carried_.empty() && !may_fault_ &&
           std::ranges::count(options_.orders, LoopOrder::Parallel,
                              &std::pair<Location, LoopOrder>::second) == 0;
  }

  LoopOrder order(const Inst& loop) const {
    const auto found =
        std::ranges::find(options_.orders, loop.location, &std::pair<Location, LoopOrder>::first);
    return found == options_.orders.end() ? LoopOrder::Inferred : found->second;
  }

  // The winner of a search is found by running the nest again, which must then do the same.
  bool can_search() const {
    return std::ranges::count(carried_, Kind::Winner, &Carried::kind) == 0 ||
           std::ranges::none_of(kernel_.buffers, [](const ir::Buffer& buffer) {
             return buffer.space == ir::Space::Global && buffer.read && buffer.written;
           });
  }

  Obstacle recurrence(size_t which) const {
    const std::span<const Outline::Use> uses = outline_.uses(ir::ForOp(nest_).carried()[which]);
    const Inst* reader = carried_[which].reader;
    return {Obstacle::Kind::Recurrence, carried_name(kernel_, carried_[which]),
            kernel_.definition(ir::ForOp(nest_).next()[which]), reader ? reader : uses.front().user};
  }

  // The one For in the body of `outer`, if all else there may be repeated for each of its iterations.
  const Inst* only_loop(const Inst& outer) const {
    const Inst* inner = nullptr;
    for (const auto& inst : ir::ForOp(outer).body().insts) {
      const auto is_unrepeatable = [](const Inst& part) {
        return !is_pure(part.op) && part.op != Op::Load && part.op != Op::If;
      };
      if (inst->op == Op::For && !inner) {
        inner = inst.get();
      } else if (is_unrepeatable(*inst) || std::ranges::any_of(inst->regions, [&](const ir::Block& region) {
                   return ir::contains(region, is_unrepeatable);
                 })) {
        return nullptr;
      }
    }
    return inner;
  }

  const Inst* inner_loop(const Inst& outer) const {
    const Inst* inner = only_loop(outer);
    return inner && hands_through(outer, *inner) ? inner : nullptr;
  }

  // Whether the values of `inner` are just those of `outer`, which updates none of them itself.
  bool hands_through(const Inst& outer, const Inst& inner) const {
    const ir::ForOp around(outer);
    for (size_t j = 0; j < inner.results.size(); ++j) {
      const std::span<const Outline::Use> uses = outline_.uses(inner.results[j]);
      if (uses.size() != 1 || uses[0].user != &outer) return false;
      const Value before = around.carried()[uses[0].index];
      const bool continues = ir::ForOp(inner).start()[j] == before && outline_.uses(before).size() == 1;
      if (!continues && !outline_.uses(ir::ForOp(inner).carried()[j]).empty()) return false;
    }
    for (size_t i = 0; i < outer.results.size(); ++i) {
      const bool is_replaced = outline_.uses(around.carried()[i]).empty();
      if (!is_replaced && kernel_.definition(around.next()[i]) != &inner) return false;
    }
    return true;
  }

  // A loop whose length follows the outer counters, as in a triangle, wastes about half of its positions.
  bool follows_counters(const Inst& loop) {
    return std::ranges::all_of(std::span(loop.operands).first(2), [&](Value bound) {
      return std::ranges::all_of(prover_.form(bound).terms, [&](const Affine::Term& term) {
        return ir::counted_by(kernel_, term.value) != nullptr;
      });
    });
  }

  // Whether it is the same throughout a launch.
  bool is_fixed(const Affine& form) const {
    return std::ranges::none_of(
        form.terms, [&](const Affine::Term& term) { return outline_.is_within(term.value.id, nest_); });
  }

  bool is_fixed(Value bound) {
    return options_.is_for_export ? is_fixed(prover_.form(bound)) : prover_.known(bound).has_value();
  }

  // For export, a length that only a launch knows counts as a usual one.
  Interval trips_of(const Inst& loop) {
    const Interval trips = prover_.trips(loop);
    if (!options_.is_for_export || trips.is_single()) return trips;
    const std::optional<Affine> span = prover_.difference(ir::ForOp(loop).last(), ir::ForOp(loop).first());
    const int64_t usual = std::min(trips.high, threshold::enough_positions());
    return span && is_fixed(*span) ? Interval{usual, usual} : Interval{0, 0};
  }

  bool suits_grid(const Inst& loop, const Choice& so_far, bool is_moved_out) {
    const Interval trips = trips_of(loop);
    const int64_t positions = std::max<int64_t>(so_far.positions, 1);
    if (trips.high < 1 || trips.high > most_positions / (keeps_last_ ? positions : 1)) return false;
    if (static_cast<double>(trips.high) * static_cast<double>(positions) > 0x1p62) return false;
    if (&loop == &nest_) return true;
    if (options_.only_asserted) return order(loop) == LoopOrder::Parallel && trips.low == trips.high;
    if (trips.high < threshold::short_loop() && trips.high < positions) return false;
    if (is_moved_out) return is_fixed(ir::ForOp(loop).first()) && is_fixed(ir::ForOp(loop).last());
    // The last position of a ragged grid need not be the last iteration.
    return trips.low == trips.high || (!keeps_last_ && so_far.plan.scratch.empty() && follows_counters(loop));
  }

  Choice choose(const NestPlan& start) {
    Choice choice = choose(start, options_.only_asserted);
    if (choice.positions < threshold::enough_positions()) {
      Choice contended = choose(start, true);
      if (contended.positions > choice.positions) choice = std::move(contended);
    }
    order_dimensions(choice);
    return choice;
  }

  // The range of the loop, if it moves with the steps or if a cut in it removes the `conflicts`.
  std::optional<Span> span_of(const NestPlan& plan, const ConflictScope& scope, Conflicts& conflicts) {
    if (!may_box() || plan.tabulated || !plan.scratch.empty()) return std::nullopt;
    const Inst& head = plan.is_stepped ? *inner_loop(nest_) : nest_;
    Span span{0, prover_.form(ir::ForOp(scope.loop).first()), prover_.form(ir::ForOp(scope.loop).last())};
    if (!is_fixed_in(prover_, head, span.first) || !is_fixed_in(prover_, head, span.last))
      return std::nullopt;
    if (conflicts.writer && work_of(prover_, head) >= options_.launch_work)
      span.cut = find_cut(prover_, head, scope, conflicts);
    const bool moves = plan.is_stepped && !(span.first.is_constant() && span.last.is_constant());
    return span.cut || moves ? std::optional(span) : std::nullopt;
  }

  const Inst* next_loop(const NestPlan& plan, const Inst& loop) const {
    if (plan.tabulated) return &loop == &nest_ ? plan.tabulated : nullptr;
    return inner_loop(loop);
  }

  // Goes inwards, taking each loop whose iterations are independent. A loop that is passed over stays in
  // the positions, which interchanges it with those taken later.
  Choice choose(const NestPlan& start, bool allows_contention) {
    Choice choice{start};
    NestPlan& plan = choice.plan;
    std::vector<const Inst*> taken(plan.is_stepped, &nest_);
    bool has_passed_over = false;
    for (const Inst* loop = plan.is_stepped ? inner_loop(nest_) : &nest_; loop && plan.axes.size() < max_rank;
         loop = next_loop(plan, *loop)) {
      if (order(*loop) == LoopOrder::Serial) break;
      bool is_taken = suits_grid(*loop, choice, has_passed_over);
      if (!is_taken && loop == &nest_) choice.obstacle = {Obstacle::Kind::TooLong};
      const ConflictScope scope{nest_, *loop, taken};
      Conflicts conflicts = is_taken ? find_conflicts(prover_, scope) : Conflicts{};
      const std::optional<Span> span =
          is_taken && !has_passed_over ? span_of(plan, scope, conflicts) : std::nullopt;
      if (conflicts.writer && order(*loop) == LoopOrder::Parallel) {
        conflicts.writer = nullptr;
        ir::walk(ir::ForOp(*loop).body(), [&](const Inst& inst) {
          if (inst.op == Op::Update) conflicts.contended.insert(inst.buffer());
        });
      }
      if (conflicts.writer && loop == &nest_)
        choice.obstacle = {Obstacle::Kind::Conflict, {}, conflicts.writer, conflicts.other};
      is_taken = is_taken && !conflicts.writer && (allows_contention || conflicts.contended.empty()) &&
                 (loop == &nest_ || conflicts.scratch == plan.scratch);
      if (!is_taken) {
        if (may_fault_ || keeps_last_ || !plan.scratch.empty() || options_.only_asserted) break;
        has_passed_over = true;
        continue;
      }
      const Interval trips = trips_of(*loop);
      plan.axes.push_back({.loop = loop,
                           .dimension = static_cast<int>(plan.axes.size()),
                           .is_ragged = !span && trips.low != trips.high,
                           .is_boxed = span.has_value()});
      if (span) choice.spans.push_back(*span);
      plan.contended.merge(conflicts.contended);
      plan.scratch = std::move(conflicts.scratch);
      taken.push_back(loop);
      choice.extents.push_back(trips.high);
      choice.positions = std::max<int64_t>(choice.positions, 1) * trips.high;
    }
    return choice;
  }

  struct Strides {
    double distance = 0;   // How far apart in memory the accesses of neighbouring iterations are,
    double direction = 0;  // and whether most go up or down. Stores count double.
  };

  Strides strides(const Inst& loop) {
    Strides total;
    ir::walk(ir::ForOp(loop).body(), [&](const Inst& inst) {
      if (!ir::is_access(inst.op)) return;
      double step = 0;
      for (size_t d = 0; d < kernel_.indices(inst).size(); ++d) {
        step *= static_cast<double>(prover_.known.size(kernel_.buffers[inst.buffer()].extents[d]));
        step += static_cast<double>(prover_.form(inst.operands[d]).coefficient(ir::ForOp(loop).counter()));
      }
      const double weight = inst.op == Op::Load ? 1 : 2;
      total.distance += std::log2(1 + std::abs(step)) * weight;
      total.direction += std::clamp(step, -1.0, 1.0) * weight;
    });
    return total;
  }

  // The grid's last dimension should walk forwards along rows, whichever way the loops go. But the
  // first error is that of the first position, so a nest that may fault keeps its order.
  void order_dimensions(Choice& choice) {
    if (may_fault_ || options_.only_asserted) return;
    std::vector<std::pair<double, NestPlan::Axis*>> axes;
    axes.reserve(choice.plan.axes.size());
    for (NestPlan::Axis& axis : choice.plan.axes) axes.emplace_back(-strides(*axis.loop).distance, &axis);
    std::ranges::sort(axes);
    for (int d = 0; d < std::ssize(axes); ++d) axes[d].second->dimension = d;
    if (axes.empty() || keeps_last_ || !choice.plan.scratch.empty() || !options_.orders.empty()) return;
    NestPlan::Axis& along_rows = *axes.back().second;
    along_rows.is_reversed =
        !along_rows.is_ragged && !along_rows.is_boxed && strides(*along_rows.loop).direction < 0;
  }

  Prover& prover_;
  const Outline& outline_;
  const ir::Kernel& kernel_;
  const NestOptions& options_;
  const Inst& nest_;
  std::vector<Carried> carried_;
  bool may_fault_;
  bool keeps_last_;
};

// Whether an index in `inner` follows a loop around it, so that each launch must be judged anew.
bool moves_with_outer_loops(const Outline& outline, const Inst& inner) {
  const ir::Dependence moves(
      outline.kernel, [&](const Inst& inst) { return is_loop(inst.op) && outline.is_within(inner, inst); });
  return ir::contains(ir::ForOp(inner).body(), [&](const Inst& inst) {
    return ir::is_access(inst.op) && moves.any(outline.kernel.indices(inst));
  });
}

// Adds the loops under `owner` that repay a launch each time they run, and returns their work.
double find_inner_loops(Prover& prover, const NestOptions& options, const Inst& owner,
                        std::vector<Location>& found) {
  double work = 0;
  for (const ir::Block& region : owner.regions) {
    for (const auto& inst : region.insts) {
      if (inst->regions.empty() || work_of(prover, *inst) < options.launch_work) continue;
      if (inst->op == Op::For &&
          work_of(prover, *inst) <
              options.launch_work * static_cast<double>(threshold::launches_for_a_verdict()) &&
          moves_with_outer_loops(prover.outline, *inst))
        continue;
      if (inst->op != Op::For ||
          Planner(prover, options, *inst).run().positions < threshold::enough_positions()) {
        const double deeper = find_inner_loops(prover, options, *inst, found);
        work += deeper;
        if (deeper > 0 || inst->op != Op::For || Planner(prover, options, *inst).with_scans().positions == 0)
          continue;
      }
      work += work_of(prover, *inst);
      if (std::ranges::count(found, inst->location) == 0) found.push_back(inst->location);
    }
  }
  return is_loop(owner.op) ? work * usual_trips(prover, owner) : work;
}

// For a nest that `choice` gives few positions or none. May list inner loops instead.
Choice second_choice(Prover& prover, const NestOptions& options, const Inst& nest, const Choice& choice,
                     Verdict& verdict) {
  const bool is_in_order = choice.obstacle.kind != Obstacle::Kind::None;
  const bool may_replan = is_in_order && nest.op == Op::For;
  for (const auto plan : {&Planner::with_steps, &Planner::with_tables}) {
    if (!may_replan) break;
    Planner planner(prover, options, nest);
    if (Choice other = (planner.*plan)(); other.positions >= threshold::enough_positions()) return other;
  }
  if (find_inner_loops(prover, options, nest, verdict.inner_loops) < verdict.work / 2)
    verdict.inner_loops.clear();
  if (may_replan && verdict.inner_loops.empty()) return Planner(prover, options, nest).with_scans();
  return is_in_order ? Choice{} : choice;
}

}  // namespace

uint8_t proved_inside(const NestPlan& plan, const Inst& access) {
  uint8_t inside = access.access.inside;
  for (const Slots& slots : plan.slots) {
    if (slots.buffer == access.buffer() && !slots.stays_checked && !slots.loads_ahead.contains(&access))
      inside |= 1 << slots.dimension;
  }
  return inside;
}

Verdict judge_nest(Prover& prover, const NestOptions& options) {
  const ir::Kernel& kernel = prover.kernel;
  Verdict verdict{.obstacle = {Obstacle::Kind::NoEffect}, .work = work_of(prover, kernel.body)};
  verdict.may_fault = ir::contains(kernel.body, [&](const Inst& inst) { return may_fault(kernel, inst); });
  const Inst* outermost = nullptr;
  ir::walk(kernel.body,
           [&](const Inst& inst) { outermost = !outermost && is_loop(inst.op) ? &inst : outermost; });
  verdict.work_per_iteration = 1;
  if (!outermost) return verdict;
  verdict.work_per_iteration += work_of(prover, ir::LoopOp{*outermost}.body());

  Choice choice{.obstacle = {Obstacle::Kind::Unknown}};
  if (outermost->op == Op::For) choice = Planner(prover, options, *outermost).run();
  verdict.obstacle = choice.obstacle;
  if (choice.positions < threshold::enough_positions() && !options.only_asserted && !options.is_for_export)
    choice = second_choice(prover, options, *outermost, choice, verdict);
  if (choice.plan.axes.empty()) return verdict;
  verdict.plan = std::move(choice.plan);
  verdict.spans = std::move(choice.spans);
  verdict.table = choice.table;
  verdict.run_length = choice.run_length;
  if (verdict.plan.has_scans()) verdict.obstacle = {};
  verdict.may_fault = ir::contains(kernel.body, [&](const Inst& inst) {
    return may_fault(kernel, inst) &&
           (inst.op == Op::Fault ||
            proved_inside(verdict.plan, inst) != kernel.buffers[inst.buffer()].every_dimension());
  });
  auto span = verdict.spans.begin();
  for (const NestPlan::Axis& axis : verdict.plan.axes) {
    if (axis.is_boxed) span++->dimension = axis.dimension;
  }
  verdict.grid.rank = static_cast<int>(choice.extents.size());
  for (size_t i = 0; i < choice.extents.size(); ++i)
    verdict.grid.extents[verdict.plan.axes[i].dimension] = choice.extents[i];
  return verdict;
}

}  // namespace qc::loops
