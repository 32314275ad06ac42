#include "compiler/support/pass_registry.h"

#include <algorithm>
#include <stdexcept>

#include "compiler/support/tuning.h"

namespace qc {
namespace {

using enum PassInfo::Need;

// tests/differential/compare.py reads these rows too.
constexpr PassInfo passes[] = {
    {"sweep", "all", Optional, "makes a loop of the last dimension, if only totals along it are wanted"},
    {"turn-grid", "all", Optional, "makes rows of the dimension along which a product's loads are the same"},
    {"simplify", "all", Required, "rebuilds the kernel, which folds, shares and hoists"},
    {"count-loops", "all", Optional, "makes a `for` of a `while` that counts"},
    {"nest-loops", "all", Optional, "makes a nest of a loop that divides its counter into row and column"},
    {"normalise-loops", "all", Optional, "`p-2..p+2` counts from 0, also when `min` and `max` cut it short"},
    {"close-counters", "all", Optional, "computes a counter such as `tap += 1` from that of its loop"},
    {"sink-checks", "all", Optional, "tests a loop's total for overflow, and not each `sum` in it"},
    {"unroll", "all", Optional, "unrolls loops over channels and over local arrays"},
    {"promote", "all", Optional, "turns local arrays with constant indices into registers"},
    {"gather-rows", "all", Optional, "writes the flat index `i*n + j + k*n` as `(i+k)*n + j`"},
    {"hoist-loads", "all", Optional, "takes out of a loop the unchanging loads that were proved inside"},
    {"last-stores", "all", Optional, "stores once, after a loop, what it keeps storing to one element"},
    {"own-elements", "all", Optional, "`y[pos] += v` needs no atomic"},
    {"forward-stores", "all", Optional, "a load of what was just stored or loaded takes that value"},
    {"carry-elements", "all", Optional, "keeps in a register the element that the next iteration loads"},
    {"interchange", "cpu", Optional, "swaps the loops of a sum that walks down columns"},
    {"merge-stores", "cpu", Optional, "a branch whose sides store to one element yields the value instead"},
    {"whole-results", "gpu", Optional, "computes `pow` and `log10` in float64 where a result may be whole"},
    {"rotate-loops", "gpu", Optional, "a short `while` tests at its end"},
    {"fold-channels", "all", Optional,
     "if all channels do the same, runs one over a row as many times as long"},
    {"privatise", "cpu", Optional,
     "gives each thread its own copy of a histogram, or of the pages that it touches"},
    {"interior", "all", Optional,
     "makes a body with no boundary code, and a test for the boxes that it suits"},
    {"teams", "all", Optional,
     "shares the rounds of a position's loops among lanes, or the threads of a warp"},
    {"boundaries", "all", Required, "turns modes into arithmetic, and indices into offsets"},
    {"predicate", "cpu", Optional,
     "in a loop that stays in order, runs both sides of a short branch on data"},
    {"stopping", "cpu", Required, "lets the positions from a failed one on leave their loops"},
    {"barriers", "cpu", Required, "turns the code between barriers into loops over the block"},
    {"loops", "cpu", Required, "loops over the blocks of a thread's box"},
    {"pairs", "cpu", Optional, "gives a lane two columns, where the kernel halves its column"},
    {"scout", "cpu", Optional, "prefetches what later rows of a warp or a transpose will load"},
    {"tile", "cpu", Required, "loops over a thread's box, a tile of vectors at a time"},
    {"jam", "cpu", Optional,
     "runs a tile of positions as one, whose rows share loads, and whose windows share their parts"},
    {"expand-math", "cpu", Optional, "writes `exp`, `log`, `pow`, `sin`, `cos` and `mod` as arithmetic"},
    {"vectorise", "cpu", Optional,
     "sorts values into uniform, affine and varying, with masks where lanes part"},
    {"interleave", "cpu", Optional, "joins the strided stores of a pixel's channels"},
    {"records", "cpu", Optional,
     "permutes whole vectors where data picks from a small table, or a few short records"},
    {"updates", "cpu", Required, "turns updates into plain stores, atomic additions or compare-and-swap"},
    {"accumulate", "cpu", Required, "keeps outputs in registers; float sums in float64"},
    {"tables", "gpu", Optional, "passes by value a small array that all positions read alike"},
    {"threads", "gpu", Required, "gives each thread its positions"},
    {"stage", "gpu", Optional,
     "loads through shared memory what the rows or the columns of a tile have in common"},
    {"unroll-rows", "gpu", Optional, "unrolls the loops of a thread's positions, within a budget"},
    {"team-steps", "gpu", Required, "turns what a team does together into shuffles, or uses shared memory"},
    {"histograms", "gpu", Optional,
     "gives each group a copy of a histogram in shared memory, or a cache of its bins"},
    {"reductions", "gpu", Required, "combines outputs in each thread, then each warp, then each group"},
    {"reports", "gpu", Required, "turns faults and printed lines into records in buffers"},
    {"atomics", "gpu", Required, "uses compare-and-swap for updates that the device has no instruction for"},
    {"spill", "gpu", Required, "moves local arrays that do not fit the chip to device memory"},
    {"reading", "gpu", Required, "for `qc compile`, puts sums, comparisons and guards as people write them"},
    {"vectors", "gpu", Optional, "joins aligned accesses of adjacent elements"},
    {"graph", "host", Optional, "puts off large launches, so that they can be fused"},
    {"inline", "host", Optional, "makes one kernel of launches that hand their results on within a position"},
    {"join-rows", "host", Optional,
     "makes one GPU kernel of launches that hand their results on within a row"},
    {"strips", "host", Optional, "runs a group of `cpu` launches strip by strip"},
    {"tiles", "host", Optional, "makes one GPU kernel of a group of launches, through shared memory"},
    {"loop-costs", "host", Optional, "interprets loops that are too small to repay compiling"},
};

}  // namespace

std::span<const PassInfo> all_passes() { return passes; }

const PassInfo* find_pass(std::string_view name) {
  const PassInfo* found = std::ranges::find(passes, name, &PassInfo::name);
  return found == std::end(passes) ? nullptr : found;
}

const PassInfo& registered_pass(std::string_view name) {
  if (const PassInfo* pass = find_pass(name)) return *pass;
  throw std::logic_error("the pass `" + std::string(name) + "` has no row in pass_registry.cpp");
}

bool Tuning::is_enabled(std::string_view pass) const {
  if (registered_pass(pass).need == Required)
    throw std::logic_error("the pass `" + std::string(pass) + "` is not registered as optional");
  return std::ranges::count(disabled_passes, pass) == 0;
}

}  // namespace qc
