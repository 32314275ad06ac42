// Advice for names and habits that Quasar or MATLAB has and qc does not.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "compiler/support/error.h"

namespace qc {

// The error for a part of Quasar that qc leaves out. A program may hold it, as long as it does not run.
std::optional<Diagnostic> explain_left_out(Location location, const std::string& name);

// The error for a name that means nothing: what qc has in its place, or the nearest known name.
Diagnostic explain_unknown_name(Location location, const std::string& name,
                                std::vector<std::string> variables, std::span<const std::string> functions,
                                bool is_quasar = false);

// For MATLAB's `x(1)`. `rank` is left out where only a run can tell it.
std::string square_brackets_fix(std::string_view name, std::optional<int> rank);

}  // namespace qc
