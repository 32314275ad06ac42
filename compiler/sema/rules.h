// Quasar's `reduction` rules rewrite expressions. qc does not apply them, and cannot tell one that only saves
// work from one that gives a meaning, so whatever a rule would rewrite is an error once it runs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/sema/type_names.h"

namespace qc::sema {

// Each is a lambda whose result is the pattern.
using Rules = std::vector<std::shared_ptr<const ast::Function>>;

// Moves the module's own rules to `rules`. In each expression that one of `rules` matches, the operand that
// is computed first becomes a call of a name that nothing can define.
void refuse_rewritten(ast::Module& module, Rules& rules, const TypeTable& imported,
                      syntax::ErrorList& errors);

// The error for such a name.
std::optional<Diagnostic> explain_rewritten(Location location, const std::string& name);

}  // namespace qc::sema
