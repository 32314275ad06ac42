#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// If the instruction is such a check as below: the value that it gives as it is when that is finite.
ir::Value checked_value(const ir::Kernel& kernel, const ir::Inst& inst);

// `sum` and `dotprod` test their result, and add again more carefully if it is not finite. Inside a loop, as
// in `for k = -3..3; total += dotprod(...); end`, that branch keeps positions from running as a tile. But
// what is added to or multiplied by an infinity or a NaN is not finite either, so a finite total shows that
// no test failed. This runs such a loop without the tests, tests its total, and only if that fails runs it as
// written.
ir::Kernel sink_overflow_checks(const ir::Kernel& kernel);

// What a position nearly always does, for weighing schedules: the kernel without the checks that stand
// outside its loops. Empty if there are none.
std::optional<ir::Kernel> without_overflow_checks(const ir::Kernel& kernel);

}  // namespace qc::transform
