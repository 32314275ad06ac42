#include "tests/unit/passes/drivers.h"

#include <fmt/core.h>

#include "compiler/loops/parallelise.h"
#include "compiler/loops/refine.h"
#include "compiler/schedule/cpu/effects.h"
#include "compiler/schedule/cpu/interleave.h"
#include "compiler/schedule/cpu/math.h"
#include "compiler/schedule/cpu/narrow.h"
#include "compiler/schedule/cpu/pairs.h"
#include "compiler/schedule/cpu/patches.h"
#include "compiler/schedule/cpu/records.h"
#include "compiler/schedule/cpu/tile.h"
#include "compiler/schedule/cpu/vectorise.h"
#include "compiler/schedule/gpu/staging.h"
#include "compiler/schedule/gpu/steps.h"
#include "compiler/schedule/teams/costs.h"
#include "compiler/transform/barriers.h"
#include "compiler/transform/boundaries.h"
#include "compiler/transform/carry.h"
#include "compiler/transform/channels.h"
#include "compiler/transform/flat_indices.h"
#include "compiler/transform/forward.h"
#include "compiler/transform/hoist.h"
#include "compiler/transform/interchange.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/jam.h"
#include "compiler/transform/last_stores.h"
#include "compiler/transform/loop_forms.h"
#include "compiler/transform/merge_stores.h"
#include "compiler/transform/overflow_checks.h"
#include "compiler/transform/own_elements.h"
#include "compiler/transform/predicate.h"
#include "compiler/transform/registers.h"
#include "compiler/transform/regrid.h"
#include "compiler/transform/unroll.h"
#include "compiler/transform/windows.h"

namespace qc::pass_tests {
namespace {

namespace cpu = schedule::cpu;
using ir::Kernel;

Driver plain(Kernel (*pass)(const Kernel&)) {
  return [pass](const Kernel& kernel, Trial&) { return pass(kernel); };
}

// For a pass that takes one number.
template <class Pass>
Driver with(const char* key, int otherwise, Pass pass) {
  return [=](const Kernel& kernel, Trial& trial) { return pass(kernel, trial.setting(key, otherwise)); };
}

// ---- compiler/transform

Kernel boundaries(const Kernel& kernel, Trial& trial) {
  using enum transform::Wrapping;
  return transform::lower_boundaries(kernel, trial.setting("vectors") ? ForVectors
                                             : trial.setting("brief") ? Brief
                                             : trial.setting("named") ? Named
                                                                      : Plain);
}

Kernel fold_channels(const Kernel& kernel, Trial&) {
  return transform::fold_channels(kernel).value_or(ir::clone(kernel));
}

// The position, and those in the next rows.
Kernel jam(const Kernel& kernel, int rows) {
  ir::Builder b(kernel);
  std::vector<ir::Values> positions(rows);
  for (int row = 0; row < rows; ++row)
    positions[row] = {b.add(b.leaf(ir::Op::Position, 0), row), b.leaf(ir::Op::Position, 1)};
  transform::emit_positions(b, kernel, positions);
  return b.finish();
}

// With `first` and `last`, it also says whether that stretch of a 1-D grid is in the interior.
Kernel interior(const Kernel& kernel, Trial& trial) {
  transform::Interior interior = transform::find_interior(kernel);
  if (trial.settings.contains("first")) {
    ir::Builder b(kernel);
    const ir::Value holds =
        interior.holds(b, {ir::integer(trial.setting("first"))}, {ir::integer(trial.setting("last"))});
    trial.remarks.emplace_back(holds.is(1) ? "interior" : holds.is(0) ? "border" : "undecided");
  }
  return std::move(interior.kernel);
}

Kernel rows(const Kernel& kernel) {
  const ir::Values lengths = transform::row_lengths(kernel);
  return lengths.empty() ? ir::clone(kernel) : transform::with_rows(kernel, lengths.front());
}

// Cuts the rows of the grid and of one buffer.
Kernel windows(const Kernel& kernel, int buffer) {
  return transform::through_windows(kernel, std::array{transform::Cut{}, transform::Cut{buffer}});
}

// ---- compiler/loops. The settings give the parameters of the launch.

std::vector<Number> launch_params(const Kernel& kernel, const Trial& trial) {
  std::vector<Number> params;
  params.reserve(kernel.params.size());
  for (const ir::Param& param : kernel.params)
    params.push_back(Number::of_integer(trial.settings.at(param.name), param.type));
  return params;
}

Kernel refine(const Kernel& kernel, Trial& trial) {
  const std::vector<Number> params = launch_params(kernel, trial);
  const analysis::Outline outline(kernel);
  analysis::Prover prover(outline, params);
  return loops::refine(outline, loops::prove(prover));
}

Kernel parallelise(const Kernel& kernel, Trial& trial) {
  const std::vector<Number> params = launch_params(kernel, trial);
  const analysis::Outline outline(kernel);
  analysis::Prover prover(outline, params);
  const loops::Verdict verdict = loops::judge_nest(prover, {});
  trial.remarks.push_back(verdict.plan.axes.empty() ? "in order" : "grid " + verdict.grid.text());
  return loops::parallelise(kernel, verdict);
}

// ---- compiler/schedule/teams

Kernel share(const Kernel& kernel, int depth) {
  return teams::share_loops(kernel, teams::Machine::cpu(16), {16, depth});
}

// ---- compiler/schedule/cpu

Kernel privatise(const Kernel& kernel, Trial& trial) {
  cpu::Scatter scatter = cpu::plan_scatter(kernel, true);
  for (const cpu::Histogram& histogram : scatter.histograms)
    trial.remarks.push_back(
        fmt::format("`{}` by {}", kernel.buffers[histogram.buffer].name, ir::op_name(histogram.combine)));
  return cpu::lower_updates(kernel, scatter);
}

// Remarks on the lane of each value that is stored.
Kernel narrow(const Kernel& kernel, Trial& trial) {
  const cpu::LaneTypes types(kernel, 1);
  ir::walk(kernel.body, [&](const ir::Inst& inst) {
    if (inst.op == ir::Op::Store) trial.remarks.emplace_back(type_name(types.held(inst.operands.back())));
  });
  trial.remarks.push_back(fmt::format("lanes of {}", cpu::lane_bytes(kernel)));
  return ir::clone(kernel);
}

Kernel stopping(const Kernel& kernel) {
  Kernel flat = transform::lower_boundaries(kernel);
  const cpu::Stopper stopper = cpu::Stopper::add_to(flat, kernel);
  return stopper ? stopper.watch_all(flat) : std::move(flat);
}

Kernel tile(const Kernel& kernel, Trial& trial) {
  const transform::Interior where = transform::find_interior(kernel);
  const Kernel interior = transform::lower_boundaries(where.kernel);
  const cpu::Tile tile{trial.setting("lanes", 1), trial.setting("rows", 1), trial.setting("columns", 1)};
  return cpu::emit_tiles({where, interior, transform::lower_boundaries(kernel), {}}, tile, {});
}

// ---- compiler/schedule/gpu

struct Gpu {
  gpu::Limits limits;
  gpu::Choice choice;
  gpu::LaunchPlan plan;
};

// The plan's notes are the remarks.
Driver on_gpu(const std::function<Kernel(const Kernel&, Gpu&)>& step) {
  return [step](const Kernel& kernel, Trial& trial) {
    Gpu gpu{.limits = {.warp = trial.setting("warp"), .has_double = trial.setting("double") != 0},
            .choice = {.fast = trial.setting("fast"),
                       .width = trial.setting("threads", 1),
                       .columns = trial.setting("columns", 1),
                       .vectors = trial.setting("vectors")}};
    gpu.plan.threads = trial.setting("threads", 1);
    if (const int groups = trial.setting("groups")) gpu.plan.max_groups = groups;
    Kernel result = step(kernel, gpu);
    trial.remarks = gpu.plan.notes;
    return result;
  };
}

Kernel tables(const Kernel& kernel, Gpu& gpu) {
  gpu::pass_tables_by_value(kernel, gpu.limits, gpu.plan);
  return ir::clone(kernel);
}

Kernel threads(const Kernel& kernel, Gpu& gpu) {
  const Tuning tuning;
  gpu.plan.threads = 1;
  return gpu::map_to_threads(kernel, gpu.choice, transform::Passes(tuning), gpu.limits, gpu.plan);
}

Kernel histograms(const Kernel& kernel, Gpu& gpu) {
  const std::vector<gpu::Histogram> found = gpu::find_histograms(kernel, gpu.limits, 0);
  return found.empty() ? ir::clone(kernel) : gpu::privatise_histograms(kernel, found, gpu.limits, gpu.plan);
}

Kernel reductions(const Kernel& kernel, Gpu& gpu) {
  return gpu::lower_reductions(kernel, gpu.choice, gpu.limits, gpu.plan);
}

Kernel stage(const Kernel& kernel) {
  const gpu::Choice choice{.width = 4, .height = 4, .columns = 2, .rows = 2, .stage = 16};
  return gpu::has_staged_loads(kernel) ? gpu::stage_loads(kernel, choice) : ir::clone(kernel);
}

Kernel spill(const Kernel& kernel, Gpu& gpu) {
  if (!gpu::has_large_locals(kernel, gpu.limits)) return ir::clone(kernel);
  return gpu::spill_large_locals(kernel, gpu.limits, gpu.plan);
}

Kernel vectors(const Kernel& kernel, Gpu& gpu) {
  gpu.plan.kernel = ir::clone(kernel);
  for (int i = 0; i < std::ssize(kernel.buffers); ++i)
    gpu.plan.arguments.push_back({gpu::Argument::Role::Array, i});
  gpu::join_runs(gpu.choice, gpu.plan);
  return std::move(gpu.plan.kernel);
}

}  // namespace

const std::map<std::string, Driver>& drivers() {
  static const std::map<std::string, Driver> all{
      {"simplify", plain(ir::clone)},
      {"count-loops", plain(transform::count_loops)},
      {"nest-loops", plain(transform::nest_flat_loops)},
      {"normalise-loops", plain(transform::normalise_loops)},
      {"sink-checks", plain(transform::sink_overflow_checks)},
      {"unroll", plain(transform::unroll_short_loops)},
      {"promote", plain(transform::promote_private_arrays)},
      {"close-counters", plain(transform::close_counters)},
      {"last-stores", plain(transform::keep_last_stores)},
      {"gather-rows", plain(transform::gather_rows)},
      {"hoist-loads", plain(transform::hoist_loads)},
      {"carry-elements", plain(transform::carry_elements)},
      {"forward-stores", plain(transform::forward_stores)},
      {"sweep",
       plain([](const Kernel& k) { return transform::sweep_last_dimension(k).value_or(ir::clone(k)); })},
      {"turn-grid", plain([](const Kernel& k) { return transform::turn_grid(k).value_or(ir::clone(k)); })},
      {"own-elements", plain(transform::update_own_elements_plainly)},
      {"interchange", plain(transform::walk_rows_first)},
      {"merge-stores", plain(transform::merge_stores)},
      {"fold-channels", fold_channels},
      {"interior", interior},
      {"boundaries", boundaries},
      {"predicate",
       plain([](const Kernel& k) { return transform::predicate_branches(transform::lower_boundaries(k)); })},
      {"barriers", with("lanes", 1, transform::split_at_barriers)},
      {"jam", with("rows", 2, jam)},
      {"unroll-rows", with("budget", 0, transform::unroll_loops)},
      {"rows", plain(rows)},
      {"windows", with("buffer", 0, windows)},

      {"teams", with("depth", 1, share)},

      {"refine", refine},
      {"parallelise", parallelise},

      {"privatise", privatise},
      {"stopping", plain(stopping)},
      {"loops", plain(cpu::emit_plain_loops)},
      {"scout", plain(cpu::scout)},
      {"tile", tile},
      {"narrow", narrow},
      {"expand-math", plain(cpu::expand_math)},
      {"vectorise", plain(cpu::vectorise)},
      {"pairs", plain([](const Kernel& k) { return cpu::in_pairs(k).value_or(ir::clone(k)); })},
      {"interleave", plain(cpu::interleave_stores)},
      {"records", plain(cpu::permute_records)},
      {"updates", plain([](const Kernel& k) {
         cpu::Scatter none;
         return cpu::lower_updates(k, none);
       })},
      {"accumulate", with("lanes", 1, cpu::accumulate_outputs)},

      {"whole-results", plain(gpu::keep_whole_results)},
      {"rotate-loops", plain(gpu::rotate_loops)},
      {"speculate-loads", plain(gpu::speculate_loads)},
      {"tables", on_gpu(tables)},
      {"threads", on_gpu(threads)},
      {"stage", plain(stage)},
      {"team-steps",
       on_gpu([](const Kernel& k, Gpu& gpu) { return gpu::lower_teams(k, 8, gpu.limits, gpu.plan); })},
      {"histograms", on_gpu(histograms)},
      {"reductions", on_gpu(reductions)},
      {"reports", on_gpu([](const Kernel& k, Gpu& gpu) { return gpu::lower_reports(k, gpu.plan); })},
      {"atomics",
       on_gpu([](const Kernel& k, Gpu& gpu) { return gpu::lower_atomics(k, gpu.limits, gpu.plan); })},
      {"spill", on_gpu(spill)},
      {"reading", plain(gpu::turn_for_reading)},
      {"vectors", on_gpu(vectors)},
  };
  return all;
}

}  // namespace qc::pass_tests
