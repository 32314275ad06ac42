#pragma once

#include "compiler/sema/program.h"
#include "compiler/support/error.h"

namespace qc::cli {

// All that `qc check` says of a file and its imports. The places last as long as `program`.
std::vector<Diagnostic> find_faults(Program& program, const std::string& file, Type scalar);

}  // namespace qc::cli
