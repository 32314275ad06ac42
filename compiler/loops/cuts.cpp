#include "compiler/loops/cuts.h"

#include <algorithm>

#include "compiler/ir/views.h"

namespace qc::loops {
namespace {

using ir::Affine;

// The value of the counter at which `difference` is 0, if that is a whole form.
std::optional<Affine> solve(Affine difference, ir::Value counter) {
  const int64_t factor = difference.coefficient(counter);
  if (factor == 0 || difference.constant % factor != 0) return std::nullopt;
  std::erase_if(difference.terms, [&](const Affine::Term& term) { return term.value == counter; });
  difference.constant /= -factor;
  for (Affine::Term& term : difference.terms) {
    if (term.coefficient % factor != 0) return std::nullopt;
    term.coefficient /= -factor;
  }
  return difference;
}

}  // namespace

bool is_fixed_in(const Prover& prover, const ir::Inst& loop, const Affine& form) {
  return std::ranges::all_of(form.terms, [&](const Affine::Term& term) {
    const ir::Inst* outer = ir::counted_by(prover.kernel, term.value);
    return outer && prover.outline.is_within(loop, *outer);
  });
}

std::optional<Affine> find_cut(Prover& prover, const ir::Inst& head, ConflictScope scope,
                               Conflicts& conflicts) {
  const ir::Value counter = ir::ForOp(scope.loop).counter();
  for (size_t d = 0; d < prover.kernel.indices(*conflicts.writer).size(); ++d) {
    const std::optional<Affine> apart =
        prover.difference(conflicts.writer->operands[d], conflicts.other->operands[d]);
    std::optional<Affine> cut = apart ? solve(*apart, counter) : std::nullopt;
    if (!cut || !is_fixed_in(prover, head, *cut)) continue;
    scope.given = {};
    scope.given.require(prover.form(counter), *cut, 1);
    Conflicts before = find_conflicts(prover, scope);
    if (before.writer || !before.scratch.empty()) continue;
    scope.given = {};
    scope.given.require(*cut, prover.form(counter), 1);
    Conflicts after = find_conflicts(prover, scope);
    if (after.writer || !after.scratch.empty()) continue;
    before.contended.merge(after.contended);
    conflicts = std::move(before);
    return cut;
  }
  return std::nullopt;
}

}  // namespace qc::loops
