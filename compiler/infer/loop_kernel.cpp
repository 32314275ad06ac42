// A run proves a loop parallel with its own numbers. Here the same rules work on unknowns, so the verdict
// holds for every launch whose parameters lie in their ranges. The proof needs index arithmetic that cannot
// wrap or round. So if it fails, it is tried again for narrower ranges, and at last for the values that the
// script gives. What remains of the checks of indices stays in the kernel.
#include "compiler/infer/loop_kernel.h"

#include <algorithm>
#include <cmath>

#include "compiler/infer/loop_inputs.h"
#include "compiler/infer/loop_interface.h"
#include "compiler/ir/rewriter.h"
#include "compiler/loops/parallelise.h"
#include "compiler/loops/refine.h"
#include "compiler/loops/report.h"
#include "compiler/lower/specialise.h"
#include "compiler/support/thresholds.h"

namespace qc::lower {
namespace {

using ir::Op;

constexpr int most_refinements = 8;
constexpr std::array limits{1 << 30, 1 << 26, 1 << 22, 1 << 15};

// Those from which the bounds of loops, or the indices, are computed.
std::set<int> steering_params(const ir::Kernel& kernel) {
  ir::Values pending;
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    const bool orders = inst.op == Op::Lt || inst.op == Op::Le;
    const ir::ValueSpan values = ir::is_access(inst.op)                        ? kernel.indices(inst)
                                 : is_loop(inst.op)                            ? ir::LoopOp{inst}.bounds()
                                 : orders && is_integer(inst.operands[0].type) ? inst.operands
                                                                               : ir::ValueSpan();
    pending.insert(pending.end(), values.begin(), values.end());
  });
  std::set<int> params, seen;
  while (!pending.empty()) {
    const ir::Inst* inst =
        seen.insert(pending.back().id).second ? kernel.definition(pending.back()) : nullptr;
    pending.pop_back();
    if (inst && inst->op == Op::Param) params.insert(inst->param());
    if (inst && ir::is_arithmetic(inst->op) && inst->op != Op::Rem)
      pending.insert(pending.end(), inst->operands.begin(), inst->operands.end());
  }
  return params;
}

// `x[m,n,2]` asks for an image of three channels or more, unless the loop itself looks how many it has.
void require_channels(ir::Kernel& kernel) {
  constexpr int channel = 2;
  const analysis::Outline outline(kernel);
  ir::walk(kernel.body, [&](const ir::Inst& access) {
    if (!ir::is_access(access.op) || !analysis::may_fault(kernel, access) ||
        kernel.indices(access).size() != channel + 1)
      return;
    const int param = kernel.buffers[access.buffer()].extents[channel].param;
    const ir::Interval range = kernel.range(access.operands[channel]);
    const auto looks = [&](const ir::Inst& inst) {
      return inst.op == Op::Param && inst.param() == param &&
             std::ranges::any_of(outline.uses(inst.result()),
                                 [](const auto& use) { return use.user->op != Op::Reduce; });
    };
    if (param >= 0 && range.within(0, ir::usual_channels - 1) && !ir::contains(kernel.body, looks))
      kernel.params[param].range.low = std::max(kernel.params[param].range.low, range.high + 1);
  });
}

std::unique_ptr<Nest> judged(const LoweredLoop& loop, std::span<const ParamSource> sources, int64_t limit) {
  auto nest = std::make_unique<Nest>();
  nest->kernel = specialise(loop.kernel, sources);
  nest->sources.assign(sources.begin(), sources.end());
  require_channels(nest->kernel);
  ir::Interface interface = nest->kernel;
  for (const int i : steering_params(nest->kernel)) {
    ir::Param& param = interface.params[i];
    if (is_integer(param.type))
      param.range = overlap(param.range, {1 - limit, interface.is_extent(i) ? limit : limit - 1});
  }
  nest->kernel = ir::rewrite_as_written(nest->kernel, interface,
                                        [](ir::Rewriter& r, const ir::Inst& inst) { return r.copy(inst); });
  for (int round = 0;; ++round) {
    const analysis::Outline outline(nest->kernel);
    analysis::Prover prover(outline, {});
    ir::Kernel refined = loops::refine(outline, loops::prove(prover));
    if (round == most_refinements || ir::print(refined) == ir::print(nest->kernel)) {
      nest->verdict = loops::judge_nest(prover, {.orders = loop.orders, .is_for_export = true});
      return nest;
    }
    nest->kernel = std::move(refined);
  }
}

// The widest ranges with which the outermost loop is parallel or, failing that, some loop in it.
std::unique_ptr<Nest> best_verdict(const LoweredLoop& loop, std::span<const ParamSource> sources) {
  std::unique_ptr<Nest> best;
  for (const int limit : limits) {
    std::unique_ptr<Nest> next = judged(loop, sources, limit);
    const loops::Obstacle::Kind obstacle = next->verdict.obstacle.kind;
    if (obstacle == loops::Obstacle::Kind::None) return next;
    if (!best || best->verdict.plan.axes.empty()) best = std::move(next);
    if (obstacle == loops::Obstacle::Kind::Attribute || obstacle == loops::Obstacle::Kind::NoEffect) break;
  }
  return best;
}

void pin_all(std::vector<ParamSource>& sources) {
  for (ParamSource& source : sources) {
    if (source.value) source.pinned = source.value->integer;
  }
}

// A long side of an array that is no small table.
bool is_image_size(std::span<const ParamSource> sources, const ParamSource& extent) {
  double elements = 1;
  for (const ParamSource& other : sources) {
    if (other.kind == extent.kind && other.input == extent.input)
      elements *= other.value ? other.value->as_double() : HUGE_VAL;
  }
  return extent.value && extent.value->integer > threshold::pinned_rounds() &&
         elements > static_cast<double>(threshold::pinned_table());
}

// Masks, channels and the bounds of short loops become constants, as in a kernel. So do all sizes, if the
// grid is one.
std::vector<ParamSource> more_pins(const Nest& nest) {
  std::vector<ParamSource> sources = nest.sources;
  const analysis::Outline outline(nest.kernel);
  analysis::Prover prover(outline, {});
  const auto is_constant = [&](const loops::NestPlan::Axis& axis) {
    return prover.trips(*axis.loop).is_single();
  };
  const bool has_constant_grid = std::ranges::all_of(nest.verdict.plan.axes, is_constant);
  std::set<int> of_grid;
  for (const loops::NestPlan::Axis& axis : nest.verdict.plan.axes) {
    if (const std::optional<Count> count = count_of(prover, *axis.loop)) note_params(*count, of_grid);
  }
  Lowered parallel{.kernel = loops::parallelise(nest.kernel, nest.verdict), .params = sources};
  parallel.params.resize(parallel.kernel.params.size());
  pin_for_export(parallel);
  for (int i = 0; i < std::ssize(sources); ++i) {
    ParamSource& source = sources[i];
    const bool is_extent = source.kind == ParamSource::Kind::Extent;
    if (!is_extent || !(of_grid.contains(i) || is_image_size(sources, source)))
      source.pinned = parallel.params[i].pinned;
    if (has_constant_grid && is_extent && source.value) source.pinned = source.value->integer;
  }
  return sources;
}

// Each position repeats what stands around the nest.
void require_only_nest(const Nest& nest) {
  for (const auto& inst : nest.kernel.body.insts) {
    const auto is_unrepeatable = [&](const ir::Inst& part) {
      return is_loop(part.op) || (ir::is_access(part.op) && nest.kernel.buffers[part.buffer()].written);
    };
    const auto holds_one = [&](const ir::Block& region) { return ir::contains(region, is_unrepeatable); };
    if (inst.get() != nest.verdict.plan.nest &&
        (is_unrepeatable(*inst) || std::ranges::any_of(inst->regions, holds_one)))
      fail("its range or its variables are computed from an array; assign them to numbers before the loop");
  }
}

}  // namespace

std::vector<StaticKernel> parallel_kernels(LoweredLoop& loop, const ast::Function& function) {
  std::unique_ptr<Nest> nest = best_verdict(loop, loop.params);
  if (nest->verdict.plan.axes.empty()) {
    pin_all(loop.params);
    nest = best_verdict(loop, loop.params);
  }
  const loops::Verdict& verdict = nest->verdict;
  if (verdict.plan.axes.empty())
    throw Error(obstacle_text(nest->kernel, verdict.obstacle, loop.kernel.location));
  if (std::unique_ptr<Nest> pinned = best_verdict(loop, more_pins(*nest)); !pinned->verdict.plan.axes.empty())
    nest = std::move(pinned);
  require_only_nest(*nest);
  std::vector<StaticKernel> kernels;
  kernels.push_back(with_interface(*nest, loop, function, false));
  if (std::ranges::count(nest->verdict.plan.carried, loops::Carried::Kind::Winner, &loops::Carried::kind) > 0)
    kernels.push_back(with_interface(*nest, loop, function, true));
  return kernels;
}

}  // namespace qc::lower
