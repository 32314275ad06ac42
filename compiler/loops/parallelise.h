// Turns a lowered host loop into the kernel that a plan describes.
#pragma once

#include "compiler/loops/nest.h"

namespace qc::loops {

// Without axes, the result is ordered and has the outputs of `kernel`.
//
// With axes, each position runs one iteration of each, and parameters for the extents of `grid` are appended.
// The outputs then give the values that the nest carries, in their order: for a Reduction or a Best, all that
// the iterations contribute; for a Last or a Winner, 32 bits each, as the low half of an I64 that is still
// its least value if no iteration assigned it (for a mark, an I32). A Best adds two parameters: the value to
// beat, and whether to report the Winners. The first launch finds the extreme, and in a second only the
// winners can reach it.
ir::Kernel parallelise(const ir::Kernel& kernel, const NestPlan& plan, const Shape& grid);

// Reordered, a sum may overflow where in order it would not. Devices add scalars in double, and a sum of
// doubles has a second output, the same sum scaled down, for when the first is not finite.
inline bool has_scaled_output(const Carried& carried, Type type) {
  return carried.kind == Carried::Kind::Reduction && carried.combine == ir::Op::Add && type == Type::F64;
}
constexpr double sum_scale = 0x1p-32;

}  // namespace qc::loops
