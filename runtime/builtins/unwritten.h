// --check's report of unwritten elements, for library code that reads an array's memory directly.
#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// Throws an Error that names the first unwritten element. `reader` is who would read it.
void require_written(Array& array, std::string_view reader);

// The same for each array of the call, unless the function only measures, copies or passes it on.
void require_written(const Call& call);

}  // namespace qc
