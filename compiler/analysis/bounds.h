// What the values of a kernel can be, given what is known of some of them.
//
// Each value gets an interval. An integer also gets an affine form that holds without wrapping, whose
// unknowns are positions, loop counters and whatever is not linear. So `i - (i - 3)` is 3 however little is
// known of i, and with n known, `i*n + j` is affine. A Min, a Max or a branch that the bounds decide is
// looked through, and each side of one that they do not is bounded under its condition.
//
// The callers differ only in their box. A host loop knows its parameters (prover.h), a chunk of an array its
// positions too (reach.h), and the vectoriser guesses at all but the lane. corners.h gives the same bounds as
// code, for a box that is known only when the kernel runs.
#pragma once

#include <array>
#include <deque>
#include <functional>

#include "compiler/ir/affine.h"

namespace qc::analysis {

// The bounds of the values that the caller knows better than the kernel says.
using Box = std::function<std::optional<ir::Interval>(ir::Value)>;

class Bounds {
 public:
  explicit Bounds(const ir::Kernel& kernel, Box box = {}) : kernel(kernel), box_(std::move(box)) {}

  ir::Interval interval(ir::Value value);
  ir::Interval interval(const ir::Affine& form);
  // Tighter, by trying each operand of the extremes in the form: min(p+3, n) - max(p-3, 0) is at most 6.
  ir::Interval by_cases(const ir::Affine& form, int depth = 4);
  // Where `condition` holds, or fails.
  ir::Interval given(ir::Value condition, bool holds, ir::Value value, int depth = 2);

  // An integer has a form unless it is a uint64. A float has one when it is a whole number that was computed
  // exactly.
  std::optional<ir::Affine> affine(ir::Value value);
  ir::Affine form(ir::Value integer);
  // `a` less `b`, if both have forms.
  std::optional<ir::Affine> difference(ir::Value a, ir::Value b);

  // The operands, if a value that has a form is the lesser of two or the greater, however that is written.
  std::optional<std::array<ir::Value, 2>> as_extreme(ir::Value value, bool is_least);

  // How many times a For runs its body; not above 0 if never.
  ir::Interval trips(const ir::Inst& loop);

  // For those who follow a kernel step by step: gives a value new bounds, or works them out again.
  void assume(ir::Value value, const ir::Interval& range);
  void renew(ir::Value value);

  const ir::Kernel& kernel;

 private:
  struct Facts {
    ir::Interval range;
    std::optional<ir::Affine> form;
  };

  std::optional<Facts>& entry(ir::Value value);
  const Facts& facts(ir::Value value);
  Facts derive(ir::Value value);
  std::optional<ir::Affine> linear_form(const ir::Inst& inst, ir::Value value);
  ir::Interval range_from_operands(ir::Value value);
  ir::Interval given_comparison(const ir::Inst& test, bool holds, ir::Value value);
  static Facts unknown(ir::Value value, const ir::Interval& range);

  Box box_;
  std::deque<std::optional<Facts>> facts_;  // By id.
};

}  // namespace qc::analysis
