#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// The one empty array that `cell(n)` puts in all its items. Whoever would change its size makes another
// first.
const ArrayPtr& unassigned_item(Context& context);

// As `cell(sizes)` makes it.
CellPtr empty_cell(Context& context, const Shape& shape);

// In the order in which they were made; also of an array of instances.
std::vector<std::string> field_names(const Object& object);

CellPtr cell_of_strings(std::span<const std::string> texts);

}  // namespace qc
