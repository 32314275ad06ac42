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

// One for each test that bounds the rounds.
std::vector<CountedWhile> counts_of(const Outline& outline, const ir::Inst& loop);
// If nothing else ends the loop.
std::optional<CountedWhile> as_counted(const Outline& outline, const ir::Inst& loop);

// No fewer than the loop's rounds. Nothing if the variable may wrap or round before its limit, or an int may
// not hold them.
std::optional<int64_t> most_rounds(Bounds& bounds, const ir::Inst& loop, const CountedWhile& counted);

// Whether each position loads elements around its own as the loop goes on.
bool walks_a_window(const ir::Kernel& kernel, const ir::Inst& loop);

}  // namespace qc::analysis
