// Recognises a While that only counts: `k = a; while k <= b; ...; k += 1; end`, with any constant step, with
// the test at the end, or with `if k > b; break; end` as the test.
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
  int64_t offset;
  ir::Value limit;
  bool tests_last;  // The round in which the test fails still does its work. Otherwise it does none.
  bool must_hit;    // The test is of equality, so a count that starts beyond its limit does not stop there.
};

std::optional<CountedWhile> as_counted(const Outline& outline, const ir::Inst& loop);

// Whether the variable reaches its limit without wrapping or rounding, in a number of rounds that an int
// holds.
bool cannot_wrap(Bounds& bounds, const ir::Inst& loop, const CountedWhile& counted);

}  // namespace qc::analysis
