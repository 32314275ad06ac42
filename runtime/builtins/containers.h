#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// The one empty array that `cell(n)` puts in all its items. Whoever would change its size makes another
// first.
const ArrayPtr& unassigned_item(Context& context);

CellPtr cell_of_strings(std::span<const std::string> texts);

}  // namespace qc
