// Advice for names that Quasar or MATLAB has and qc does not.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "compiler/support/error.h"

namespace qc {

// The error for a part of Quasar that qc leaves out. A program may hold it, as long as it does not run.
std::optional<Diagnostic> explain_left_out(Location location, const std::string& name);

// The error for a name that means nothing: what qc has in its place, or the nearest of `known`.
Diagnostic explain_unknown_name(Location location, const std::string& name,
                                std::span<const std::string> known, bool is_quasar = false);

}  // namespace qc
