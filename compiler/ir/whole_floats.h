// A float that is known to be a whole number, such as floor(n/2) or the counter of a range of scalars, is
// computed as an int. As an index it then stays affine, and a pixel needs no conversions. Each rule is exact.
#pragma once

#include "compiler/ir/builder.h"

namespace qc::ir {

// The float operation by way of ints, or nothing.
Value by_way_of_ints(Builder& b, Op op, Value x, Value y);

// The float converted to `type` by way of an int, or nothing.
Value converted_by_way_of_int(Builder& b, Value real, Type type);

}  // namespace qc::ir
