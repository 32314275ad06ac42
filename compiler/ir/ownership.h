// How the accesses of a kernel share its buffers.
#pragma once

#include "compiler/ir/dependence.h"

namespace qc::ir {

// Whether it is sure that no two positions touch one element of the buffer at once. `changes` is
// Dependence::within_launch.
bool is_partitioned(const Kernel& kernel, const Dependence& changes, int buffer);

// Whether it is sure that two accesses touch different elements, if no loop has gone round between them.
bool are_apart(const Kernel& kernel, const Inst& one, const Inst& other);

// The operator by which the kernel updates the buffer, if it has just one and makes no other access there.
std::optional<Op> only_update(const Kernel& kernel, int buffer);

}  // namespace qc::ir
