// Advice for names that Quasar or MATLAB has and qc does not.
#pragma once

#include <span>
#include <string>

#include "compiler/support/error.h"

namespace qc {

// The error for a name that means nothing: what qc has in its place, or the nearest of `known`.
Diagnostic explain_unknown_name(Location location, const std::string& name,
                                std::span<const std::string> known);

}  // namespace qc
