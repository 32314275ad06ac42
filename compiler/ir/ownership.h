#pragma once

#include "compiler/ir/dependence.h"

namespace qc::ir {

// Whether it is sure that no two positions touch one element of the buffer at once. `changes` is
// Dependence::within_launch.
bool is_partitioned(const Kernel& kernel, const Dependence& changes, int buffer);

}  // namespace qc::ir
