// The steps from what a position does to what a thread does, in the order that schedule.cpp takes them. Each
// returns the next kernel, and adds to `plan` what a launch must know.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/schedule/gpu/choice.h"

namespace qc::gpu {

// storage.cpp: small tables that all positions read alike are passed by value, so reading them is free.
void pass_tables_by_value(const ir::Kernel& kernel, const Limits& limits, LaunchPlan& plan);

// loops.cpp: a short `while` tests at its end, which spares it a Select for each variable.
ir::Kernel rotate_loops(const ir::Kernel& kernel);

// borders.cpp: transform::lower_boundaries with every index wrapped by plain arithmetic; and, for such a
// kernel, each guarded load as one that reads element 0 instead.
ir::Kernel lower_borders(const ir::Kernel& kernel, bool is_readable = false);
ir::Kernel speculate_loads(const ir::Kernel& kernel);

// threads.cpp: gives each thread its positions. Accesses become flat.
ir::Kernel map_to_threads(const ir::Kernel& kernel, const Choice& choice, const transform::Passes& passes,
                          const Limits& limits, LaunchPlan& plan);

// teams.cpp: what the threads of one position do together becomes shuffles, or goes through shared memory.
ir::Kernel lower_teams(const ir::Kernel& kernel, int team, const Limits& limits, const LaunchPlan& plan);

// histograms.cpp: an array that is only updated gets a copy in each group's shared memory, or a cache.
struct Histogram {
  int buffer;
  int64_t cached_bins = 0;    // 0 if it is copied whole.
  int64_t half_counters = 0;  // So many of its first bins have these before the cache.
  bool adds_up_runs = true;
};
// `halves` is as in Choice.
std::vector<Histogram> find_histograms(const ir::Kernel& kernel, const Limits& limits, int halves);
ir::Kernel privatise_histograms(const ir::Kernel& kernel, const std::vector<Histogram>& histograms,
                                const Limits& limits, LaunchPlan& plan);

// reductions.cpp: outputs are combined in each thread, then in its warp, then in its group.
ir::Kernel lower_reductions(const ir::Kernel& kernel, const Choice& choice, const Limits& limits,
                            LaunchPlan& plan);

// reports.cpp: faults and printed lines become records in buffers. has_failed() says whether a position up
// to `rank` has reported a fault so far; with `exactly`, whether that one leads.
ir::Kernel lower_reports(const ir::Kernel& kernel, LaunchPlan& plan);
ir::Value has_failed(ir::Builder& b, LaunchPlan& plan, ir::Value rank, bool exactly = false);

// storage.cpp: local arrays that do not fit the chip move to device memory.
bool has_large_locals(const ir::Kernel& kernel, const Limits& limits);
ir::Kernel spill_large_locals(const ir::Kernel& kernel, const Limits& limits, LaunchPlan& plan);

// atomics.cpp: an update that the device has no instruction for becomes a compare-and-swap loop.
ir::Kernel lower_atomics(const ir::Kernel& kernel, const Limits& limits, const LaunchPlan& plan);
ir::Value differ_in_bits(ir::Builder& b, ir::Value x, ir::Value y);

// reading.cpp: sums and comparisons are turned the way that people write them.
ir::Kernel turn_for_reading(const ir::Kernel& kernel);

// loops.cpp: the schedule has unrolled what its budget allows. If the device's compiler unrolled the border
// too, the interior would pay with registers. No rewriting may follow.
void keep_loops_rolled(LaunchPlan& plan);

// arithmetic.cpp: pow and log10 run in double where a whole result is at stake; and a division by a constant
// takes three multiplications, after which no rewriting may follow.
ir::Kernel keep_whole_results(const ir::Kernel& kernel);
void mark_constant_divisions(LaunchPlan& plan);

// runs.cpp: aligned accesses of adjacent elements become one. No rewriting may follow.
void join_runs(const Choice& choice, LaunchPlan& plan);
// The parameters that give the length of some array's rows.
std::vector<int> row_length_params(const ir::Kernel& kernel);

}  // namespace qc::gpu
