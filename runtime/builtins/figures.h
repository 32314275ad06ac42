#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// Shows the plot that still waits for labels, and erases the progress bar. For the end of a script or of an
// entry in the REPL.
void finish_figures(Context& context);

}  // namespace qc
