// Proves facts about one launch of a host loop. Bounds alone lose how values move together, as the counters
// of a triangular nest do. So this writes down what the loops and branches around an instruction say, and
// what each Min, Max and quotient means, as inequalities over the affine forms, and looks for a
// contradiction.
#pragma once

#include "compiler/analysis/bounds.h"
#include "compiler/analysis/inequalities.h"
#include "compiler/analysis/known.h"
#include "compiler/analysis/outline.h"

namespace qc::analysis {

class Prover : public Bounds {
 public:
  // Without `params`, what it proves holds for every launch, and `known` only guesses at sizes.
  Prover(const Outline& outline, std::span<const Number> params);
  Prover(const Prover&) = delete;

  // What the loops and branches around `inst` say whenever it runs.
  System conditions(const ir::Inst& inst);
  // Adds what is known of each unknown in the system.
  void complete(System& system);
  // Whether `index` lies inside a dimension of that extent whenever `inst` runs.
  bool proves_inside(const ir::Inst& inst, const ir::Affine& index, const ir::Size& extent);
  // Nothing if it is neither known nor a value of the kernel's own body.
  std::optional<ir::Affine> extent_form(const ir::Size& extent);

  const Outline& outline;
  KnownValues known;

 private:
  void note(ir::Value condition, bool holds, System& system);
  void note_comparison(const ir::Inst& comparison, bool holds, System& system);
  void note_meaning(ir::Value unknown, System& system);
  const ir::Inst* quotient_beside(const ir::Inst& remainder) const;
};

}  // namespace qc::analysis
