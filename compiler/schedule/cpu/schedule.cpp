#include "compiler/schedule/cpu/schedule.h"

#include <fmt/core.h>

#include "compiler/ir/rewriter.h"
#include "compiler/schedule/cpu/effects.h"
#include "compiler/schedule/cpu/effort.h"
#include "compiler/schedule/cpu/interleave.h"
#include "compiler/schedule/cpu/math.h"
#include "compiler/schedule/cpu/pairs.h"
#include "compiler/schedule/cpu/patches.h"
#include "compiler/schedule/cpu/records.h"
#include "compiler/schedule/cpu/tile.h"
#include "compiler/schedule/cpu/vectorise.h"
#include "compiler/schedule/teams/costs.h"
#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/barriers.h"
#include "compiler/transform/boundaries.h"
#include "compiler/transform/carry.h"
#include "compiler/transform/channels.h"
#include "compiler/transform/forward.h"
#include "compiler/transform/interchange.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/merge_stores.h"
#include "compiler/transform/overflow_checks.h"
#include "compiler/transform/predicate.h"
#include "compiler/transform/regrid.h"
#include "compiler/transform/unroll.h"

namespace qc::schedule::cpu {
namespace {

using ir::Kernel;

constexpr int64_t long_loop_factor = 32;

void spill_large_arrays(ThreadPlan& plan) {
  constexpr int64_t cache_line = 64;
  int64_t room = threshold::stack_bytes();
  for (int i = 0; i < std::ssize(plan.kernel.buffers); ++i) {
    ir::Buffer& buffer = plan.kernel.buffers[i];
    if (buffer.space == ir::Space::Global || !(buffer.read || buffer.written)) continue;
    const int64_t bytes =
        divide_up(buffer.constant_count().value_or(0) * byte_size(buffer.type), cache_line) * cache_line;
    if (bytes <= room) {
      room -= bytes;
      continue;
    }
    buffer.space = ir::Space::Global;
    plan.spills.push_back({i, plan.spilled_bytes});
    plan.spilled_bytes += bytes;
  }
}

std::string describe(const ThreadPlan& plan, bool is_folded, bool is_split, bool is_paired) {
  if (plan.kernel.ordered || plan.kernel.grid.empty()) return "native code, in order";
  std::string text = plan.tile.lanes > 1 ? fmt::format("threads, vectors of {}", plan.tile.lanes) : "threads";
  if (!plan.block.empty()) text += ", loops between barriers";
  if (is_folded) text += ", channels folded into the row";
  if (plan.tile.rows * plan.tile.columns > 1)
    text += fmt::format(", {}x{} vectors in registers", plan.tile.rows, plan.tile.columns);
  if (is_paired) text += ", columns in pairs";
  if (plan.tile.patch > 0)
    text += plan.tile.patch == plan.tile.patch_columns ? ", in square patches" : ", in panels of columns";
  if (is_split) text += ", interior without boundary code";
  if (plan.block.empty() && plan.tile.border_lanes == 1 && plan.tile.lanes > 1)
    text += ", border without vectors";
  text += plan.scatter.summary();
  return text;
}

// The passes that keep to what one position does.
Kernel improve(const transform::Passes& passes, const Kernel& source, bool& is_folded) {
  Kernel kernel = transform::optimise_with_grid(passes, source);
  if (!kernel.ordered)
    kernel = passes.run_optional("interchange", std::move(kernel), transform::walk_rows_first);
  kernel = passes.run_optional("merge-stores", std::move(kernel), transform::merge_stores);
  if (kernel.ordered) {
    // A store that has left its branch now runs in each round.
    kernel = passes.run_optional("forward-stores", std::move(kernel), transform::forward_stores);
    kernel = passes.run_optional("carry-elements", std::move(kernel), transform::carry_elements);
  }
  return passes.run_optional("fold-channels", std::move(kernel), [&](const Kernel& k) {
    std::optional<Kernel> folded = transform::fold_channels(k);
    is_folded = folded.has_value();
    return folded ? std::move(*folded) : ir::clone(k);
  });
}

// Every tile then starts at an even column, since the border, too, advances by whole vectors.
bool pair_columns(const transform::Passes& passes, Kernel& interior, Tile& tile, const Target& target) {
  std::optional<Kernel> paired =
      tile.border_lanes > 1 && passes.is_enabled("pairs") ? in_pairs(interior) : std::nullopt;
  if (!paired) return false;
  const Tile own = choose_tile(passes, *paired, LaneUse::Positions, tile.patch, target);
  if (own.lanes != tile.lanes || tile.patch != tile.patch_columns) return false;
  interior = passes.run("pairs", interior, [&](const Kernel&) { return std::move(*paired); });
  tile = {own.lanes, own.rows, 2 * own.columns, tile.border_lanes, tile.patch, tile.patch_columns};
  return true;
}

}  // namespace

ThreadPlan schedule(const transform::Passes& passes, const Kernel& source, const Target& target) {
  ThreadPlan plan{.block = source.block, .words_in_a_register = target.vector_bytes / 4};
  bool is_folded = false;
  Kernel kernel =
      affords_tiles(source) ? improve(passes, source, is_folded) : passes.run("simplify", source, ir::clone);
  plan.is_turned = transform::turn_grid(source).has_value();
  if (passes.is_enabled("privatise")) plan.scatter = plan_scatter(kernel, target.has_device);

  const bool is_huge = !affords_tiles(kernel);
  auto wrapping = is_huge ? transform::Wrapping::Brief : transform::Wrapping::ForVectors;
  LaneUse use = LaneUse::Positions;
  const auto flatten = [&](const Kernel& k) {
    const auto share = [&](const Kernel& whole) {
      return teams::share_loops(whole, teams::Machine::cpu(plan.words_in_a_register),
                                {target.vector_bytes / 4});
    };
    const auto lower = [&](const Kernel& any) { return transform::lower_boundaries(any, wrapping); };
    return use == LaneUse::Team ? passes.run("boundaries", passes.run("teams", k, share), lower)
                                : passes.run("boundaries", k, lower);
  };
  const bool is_tiled = !kernel.grid.empty() && kernel.block.empty() && !is_huge;
  const bool has_interior = passes.is_enabled("interior") && is_tiled;
  transform::Interior found;
  Kernel interior;
  if (!is_huge) {
    found = has_interior ? transform::optimised_interior(passes, kernel) : transform::all_interior(kernel);
    use = choose_lane_use(passes, found.kernel, target);
    interior = flatten(found.kernel);
    const std::optional<Kernel> usual = transform::without_overflow_checks(interior);
    plan.tile = choose_tile(passes, usual ? *usual : interior, use, choose_patch(passes, kernel), target);
  }
  plan.tile.border_lanes = choose_border_lanes(kernel, plan.tile.lanes, target);
  if (plan.tile.border_lanes == 1 && !is_huge)
    wrapping = plan.tile.lanes > 1 ? transform::Wrapping::Brief : transform::Wrapping::Plain;
  Kernel general = flatten(kernel);
  const bool is_split =
      has_interior && transform::code_size(interior.body) < transform::code_size(general.body);
  const bool is_paired = is_tiled && pair_columns(passes, interior, plan.tile, target);
  if (kernel.ordered && use != LaneUse::Team && kernel.grid.empty() && !is_huge) {
    general = passes.run_optional("predicate", std::move(general), transform::predicate_branches);
    plan.keeps_selects = passes.is_enabled("predicate") && !transform::loads_wait_for_selects(general);
  }
  const Stopper stopper = Stopper::add_to(general, kernel);
  plan.first_failure = stopper.buffer;
  if (stopper && !is_tiled)
    general = passes.run("stopping", general, [&](const Kernel& k) { return stopper.watch_all(k); });

  if (!kernel.block.empty()) {
    kernel = passes.run("barriers", general,
                        [&](const Kernel& k) { return transform::split_at_barriers(k, plan.tile.lanes); });
    plan.work = transform::work(kernel.body);
    kernel = passes.run("loops", kernel, emit_plain_loops);
  } else if (kernel.grid.empty()) {
    kernel = std::move(general);
  } else if (!is_tiled) {
    plan.work = transform::work(general.body);
    kernel = passes.run("loops", general, emit_plain_loops);
  } else {
    // The bounds of short loops are constants by now, so any other For is probably long.
    const bool has_long_loop = ir::contains(interior.body, [](const ir::Inst& inst) {
      return inst.op == ir::Op::For && !transform::trip_count(inst);
    });
    plan.work = transform::work(interior.body) * (has_long_loop ? long_loop_factor : 1);
    const bool looks_ahead =
        plan.tile.patch > 0 && plan.tile.patch == plan.tile.patch_columns && passes.is_enabled("scout");
    const Kernel ahead = looks_ahead ? passes.run("scout", kernel, scout) : Kernel{};
    if (plan.tile.lanes > 1 && !has_long_loop && !stopper && target.has_device)
      plan.fetcher = Fetcher::add_to(general, interior, plan.tile.rows * plan.tile.columns);
    kernel = passes.run("tile", kernel, [&](const Kernel&) {
      return emit_tiles({found, interior, general, ahead, is_paired, plan.fetcher}, plan.tile, stopper);
    });
  }
  // The kernel is large by now, and every run pays for each pass, cached code or not.
  const auto has = [&](const auto& predicate) { return ir::contains(kernel.body, predicate); };
  if (plan.tile.lanes > 1 || use == LaneUse::Team) {
    if (has(is_expandable)) kernel = passes.run_optional("expand-math", std::move(kernel), expand_math);
    kernel = passes.run("vectorise", kernel, vectorise);
    if (has([](const ir::Inst& inst) { return inst.op == ir::Op::Store && inst.access.stride > 1; }))
      kernel = passes.run_optional("interleave", std::move(kernel), interleave_stores);
    if (gathers_from_records(kernel))
      kernel = passes.run_optional("records", std::move(kernel), permute_records);
  }
  if (has([](const ir::Inst& inst) {
        return (inst.op == ir::Op::Update || inst.op == ir::Op::Modify) && inst.results.empty();
      }))
    kernel = passes.run("updates", kernel, [&](const Kernel& k) { return lower_updates(k, plan.scatter); });
  if (!kernel.outputs.empty() || affords_optimising(kernel))
    kernel = passes.run("accumulate", kernel,
                        [&](const Kernel& k) { return accumulate_outputs(k, plan.tile.lanes); });
  plan.kernel = std::move(kernel);
  spill_large_arrays(plan);
  plan.is_optimised = affords_optimising(plan.kernel);
  plan.summary = describe(plan, is_folded, is_split, is_paired) +
                 (use == LaneUse::Team ? ", vectors along inner loops" : "") +
                 (plan.is_optimised ? "" : ", compiled quickly");
  return plan;
}

}  // namespace qc::schedule::cpu
