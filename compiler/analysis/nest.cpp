#include "compiler/analysis/nest.h"

#include <algorithm>
#include <cmath>

#include "compiler/support/thresholds.h"

namespace qc::analysis {
namespace {

using ast::LoopOrder;
using ir::Inst;
using ir::Interval;
using ir::Op;
using ir::Value;
using Kind = Carried::Kind;

constexpr int64_t most_positions = std::numeric_limits<int32_t>::max();

bool is_loop(const Inst& inst) { return inst.op == Op::For || inst.op == Op::While; }

struct Choice {
  Plan plan;
  std::vector<int64_t> extents;
  int64_t positions = 0;
  Obstacle obstacle;
};

// Plans the nest that one For heads.
class Planner {
 public:
  Planner(Ranges& ranges, const NestOptions& options, const Inst& nest)
      : ranges_(ranges),
        outline_(ranges.outline),
        kernel_(ranges.kernel),
        options_(options),
        nest_(nest),
        carried_(classify_carried(outline_, nest)),
        may_fault_(ir::contains(nest.regions[0], [&](const Inst& inst) { return may_fault(kernel_, inst); })),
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
    Choice choice = choose(options_.only_asserted);
    if (choice.positions < threshold::enough_positions()) {
      Choice contended = choose(true);
      if (contended.positions > choice.positions) choice = std::move(contended);
    }
    order_dimensions(choice);
    return choice;
  }

 private:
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
    const ir::Block& body = nest_.regions[0];
    const std::span<const Outline::Use> uses = outline_.uses(body.arguments[which + 1]);
    const Inst* reader = carried_[which].reader;
    return {Obstacle::Kind::Recurrence, carried_name(kernel_, carried_[which]),
            kernel_.definition(body.yields[which]), reader ? reader : uses.front().user};
  }

  // The one For in the body of `outer`, if all else there may be repeated for each of its iterations.
  const Inst* inner_loop(const Inst& outer) const {
    const Inst* inner = nullptr;
    for (const auto& inst : outer.regions[0].insts) {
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
    return inner && hands_through(outer, *inner) ? inner : nullptr;
  }

  // Whether the values of `inner` are just those of `outer`, which updates none of them itself.
  bool hands_through(const Inst& outer, const Inst& inner) const {
    const ir::Block& body = outer.regions[0];
    for (size_t j = 0; j < inner.results.size(); ++j) {
      const std::span<const Outline::Use> uses = outline_.uses(inner.results[j]);
      if (uses.size() != 1 || uses[0].user != &outer) return false;
      const Value before = body.arguments[uses[0].index + 1];
      const bool continues = inner.operands[j + 2] == before && outline_.uses(before).size() == 1;
      if (!continues && !outline_.uses(inner.regions[0].arguments[j + 1]).empty()) return false;
    }
    for (size_t i = 0; i < outer.results.size(); ++i) {
      const bool is_replaced = outline_.uses(body.arguments[i + 1]).empty();
      if (!is_replaced && kernel_.definition(body.yields[i]) != &inner) return false;
    }
    return true;
  }

  // A loop whose length follows the outer counters, as in a triangle, wastes about half of its positions.
  bool follows_counters(const Inst& loop) {
    return std::ranges::all_of(std::span(loop.operands).first(2), [&](Value bound) {
      return std::ranges::all_of(ranges_.form(bound).terms, [&](const Affine::Term& term) {
        const ir::ValueInfo& info = kernel_.values[term.unknown];
        return info.is_argument && info.definition->regions[0].arguments[0].id == term.unknown;
      });
    });
  }

  bool suits_grid(const Inst& loop, const Choice& so_far, bool is_moved_out) {
    const Interval trips = ranges_.trips(loop);
    const int64_t positions = std::max<int64_t>(so_far.positions, 1);
    if (trips.high < 1 || trips.high > most_positions / (keeps_last_ ? positions : 1)) return false;
    if (static_cast<double>(trips.high) * static_cast<double>(positions) > 0x1p62) return false;
    if (&loop == &nest_) return true;
    if (options_.only_asserted) return order(loop) == LoopOrder::Parallel && trips.low == trips.high;
    if (trips.high < threshold::short_loop() && trips.high < positions) return false;
    if (is_moved_out) return ranges_.known(loop.operands[0]) && ranges_.known(loop.operands[1]);
    // The last position of a ragged grid need not be the last iteration.
    return trips.low == trips.high || (!keeps_last_ && so_far.plan.scratch.empty() && follows_counters(loop));
  }

  // Goes inwards, taking each loop whose iterations are independent. A loop that is passed over stays in
  // the positions, which interchanges it with those taken later.
  Choice choose(bool allows_contention) {
    Choice choice{{.nest = &nest_, .carried = carried_}};
    Plan& plan = choice.plan;
    std::vector<const Inst*> taken;
    bool has_passed_over = false;
    for (const Inst* loop = &nest_; loop && taken.size() < max_rank; loop = inner_loop(*loop)) {
      if (order(*loop) == LoopOrder::Serial) break;
      bool is_taken = suits_grid(*loop, choice, has_passed_over);
      if (!is_taken && loop == &nest_) choice.obstacle = {Obstacle::Kind::TooLong};
      Conflicts conflicts = is_taken ? find_conflicts(ranges_, nest_, *loop, taken) : Conflicts{};
      if (conflicts.writer && order(*loop) == LoopOrder::Parallel) {
        conflicts.writer = nullptr;
        ir::walk(loop->regions[0], [&](const Inst& inst) {
          if (inst.op == Op::Update) conflicts.contended.insert(inst.index);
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
      const Interval trips = ranges_.trips(*loop);
      plan.axes.push_back({loop, static_cast<int>(taken.size()), trips.low != trips.high});
      plan.contended.merge(conflicts.contended);
      plan.scratch = std::move(conflicts.scratch);
      taken.push_back(loop);
      choice.extents.push_back(trips.high);
      choice.positions = std::max<int64_t>(choice.positions, 1) * trips.high;
    }
    return choice;
  }

  // How far apart in memory the accesses of neighbouring iterations are. Stores count double.
  double distance(const Inst& loop) {
    double total = 0;
    ir::walk(loop.regions[0], [&](const Inst& inst) {
      if (!ir::is_access(inst.op)) return;
      double step = 0;
      for (size_t d = 0; d < kernel_.indices(inst).size(); ++d) {
        step *= static_cast<double>(ranges_.known.size(kernel_.buffers[inst.index].extents[d]));
        step +=
            static_cast<double>(ranges_.form(inst.operands[d]).coefficient(loop.regions[0].arguments[0].id));
      }
      total += std::log2(1 + std::abs(step)) * (inst.op == Op::Load ? 1 : 2);
    });
    return total;
  }

  // The grid's last dimension should walk along rows, also when the columns are the outer loop. But the
  // first error is that of the first position, so a nest that may fault keeps its order.
  void order_dimensions(Choice& choice) {
    if (may_fault_ || options_.only_asserted) return;
    std::vector<std::pair<double, Plan::Axis*>> axes;
    for (Plan::Axis& axis : choice.plan.axes) axes.emplace_back(-distance(*axis.loop), &axis);
    std::ranges::sort(axes);
    for (int d = 0; d < std::ssize(axes); ++d) axes[d].second->dimension = d;
  }

  Ranges& ranges_;
  const Outline& outline_;
  const ir::Kernel& kernel_;
  const NestOptions& options_;
  const Inst& nest_;
  std::vector<Carried> carried_;
  bool may_fault_;
  bool keeps_last_;
};

// Adds the loops under `owner` that repay a launch each time they run, and returns their work.
double find_inner_loops(Ranges& ranges, const NestOptions& options, const Inst& owner,
                        std::vector<Location>& found) {
  double work = 0;
  for (const ir::Block& region : owner.regions) {
    for (const auto& inst : region.insts) {
      if (inst->regions.empty() || ranges.work(*inst) < options.launch_work) continue;
      if (inst->op != Op::For ||
          Planner(ranges, options, *inst).run().positions < threshold::enough_positions()) {
        work += find_inner_loops(ranges, options, *inst, found);
        continue;
      }
      work += ranges.work(*inst);
      if (std::ranges::count(found, inst->location) == 0) found.push_back(inst->location);
    }
  }
  return is_loop(owner) ? work * ranges.usual_trips(owner) : work;
}

}  // namespace

Verdict judge_nest(Ranges& ranges, const NestOptions& options) {
  const ir::Kernel& kernel = ranges.kernel;
  Verdict verdict{.obstacle = {Obstacle::Kind::NoEffect}, .work = ranges.work(kernel.body)};
  verdict.may_fault = ir::contains(kernel.body, [&](const Inst& inst) { return may_fault(kernel, inst); });
  const Inst* outermost = nullptr;
  ir::walk(kernel.body,
           [&](const Inst& inst) { outermost = !outermost && is_loop(inst) ? &inst : outermost; });
  verdict.work_per_iteration = 1;
  if (!outermost) return verdict;
  verdict.work_per_iteration += ranges.work(outermost->regions[0]);

  Choice choice{.obstacle = {Obstacle::Kind::Unknown}};
  if (outermost->op == Op::For) choice = Planner(ranges, options, *outermost).run();
  verdict.obstacle = choice.obstacle;
  if (choice.positions < threshold::enough_positions() && !options.only_asserted) {
    if (find_inner_loops(ranges, options, *outermost, verdict.inner_loops) < verdict.work / 2)
      verdict.inner_loops.clear();
    if (choice.obstacle.kind != Obstacle::Kind::None) return verdict;
  }
  if (choice.plan.axes.empty()) return verdict;
  verdict.plan = std::move(choice.plan);
  verdict.grid.rank = static_cast<int>(choice.extents.size());
  for (size_t i = 0; i < choice.extents.size(); ++i)
    verdict.grid.extents[verdict.plan.axes[i].dimension] = choice.extents[i];
  return verdict;
}

}  // namespace qc::analysis
