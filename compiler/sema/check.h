// The faults that can be found without running: what `qc check` reports beyond syntax errors.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/sema/arity.h"
#include "compiler/sema/program.h"
#include "compiler/support/error.h"

namespace qc::sema {

// The functions and constants that the runtime supplies.
using BuiltinNames = std::map<std::string, Arity>;

// Covers `module` and what it imports. An error is certain to happen if its line runs; where a `try` would
// catch it, or where it is a part of Quasar that qc leaves out, it is a warning.
std::vector<Diagnostic> check(Program& program, const ast::Module& module, const BuiltinNames& builtins);

}  // namespace qc::sema
