#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// `a * b`. A vec is a row, or a column where only that fits.
ArrayPtr matrix_product(Context& context, Array& a, Array& b);

}  // namespace qc
