// What a kernel's integers can be at one launch. With the parameters known, a subscript such as i*n+j is an
// affine form whose unknowns, numbered by value id, are loop counters and whatever is not linear.
#pragma once

#include "compiler/analysis/inequalities.h"
#include "compiler/analysis/known.h"
#include "compiler/analysis/outline.h"

namespace qc::analysis {

class Ranges {
 public:
  Ranges(const Outline& outline, std::span<const Number> params)
      : outline(outline), kernel(outline.kernel), known(outline.kernel, params) {}

  // An integer has a form unless it is a uint64. A float has one when it is a whole number that was computed
  // exactly.
  std::optional<Affine> affine(ir::Value value);
  Affine form(ir::Value integer);
  ir::Interval interval(const Affine& form) const;
  ir::Interval interval(ir::Value value);

  // What the loops and branches around `inst` say whenever it runs.
  System conditions(const ir::Inst& inst);
  // Adds what is known of each unknown in the system.
  void complete(System& system);
  // Whether `form` lies in low..high whenever `inst` runs.
  bool proves_within(const ir::Inst& inst, const Affine& form, int64_t low, int64_t high);

  // How many times a For runs its body; not above 0 if never.
  ir::Interval trips(const ir::Inst& loop);
  // The usual number of rounds of a For or While, or a guess.
  double usual_trips(const ir::Inst& loop);
  // Roughly how many instructions one run executes.
  double work(const ir::Inst& inst);
  double work(const ir::Block& block);

  const Outline& outline;
  const ir::Kernel& kernel;
  KnownValues known;

 private:
  struct Unknown {
    ir::Interval interval;
    System relations;
  };
  struct Span {
    double low, high;
  };

  std::optional<Affine> derive(ir::Value value);
  std::optional<Affine> linear(const ir::Inst& inst, ir::Value value);
  Unknown describe(ir::Value value);
  ir::Interval compare(const ir::Inst& comparison);
  std::optional<Span> span(ir::Value real, int depth = 0);
  void assume(ir::Value condition, bool holds, System& system);
  void assume_comparison(const ir::Inst& comparison, bool holds, System& system);

  std::unordered_map<int, std::optional<Affine>> forms_;
  std::unordered_map<int, Unknown> unknowns_;
};

}  // namespace qc::analysis
