// Recognises a While that counts: `k = a; while k <= b; ...; k += 1; end`, with any constant step, with the
// test at the end, or with `if k > b; break; end` as the test.
#pragma once

#include "compiler/analysis/bounds.h"
#include "compiler/analysis/outline.h"

namespace qc::analysis {

struct CountedWhile {
  size_t variable;  // Which of the carried values counts.
  int64_t step;
  // The loop goes again while `test` is `again_when`, which is until variable + offset has passed `limit`.
  ir::Value test;
  bool again_when;
  ir::Affine offset;  // Its terms are those of an int, and the loop does not change them.
  ir::Value limit;
  bool tests_last;  // The round in which the test fails still does its work. Otherwise it does none.
  bool must_hit;    // The test is of equality, so a count that starts beyond its limit does not stop there.
  // If something else may end the loop sooner: what says that it does not, in a round that passes the test.
  ir::Value stays;
};

// One for each test that bounds the rounds. A loop that may end sooner counts only if it indexes an array by
// its variable: there, idling through the other rounds costs less than positions that part ways.
std::vector<CountedWhile> counts_of(const Outline& outline, const ir::Inst& loop);

// Which count a For can follow: its variable neither wraps nor rounds, and if rounds may be idle, they are
// few.
std::optional<size_t> usable_count(Bounds& bounds, const ir::Inst& loop,
                                   std::span<const CountedWhile> counts);

}  // namespace qc::analysis
