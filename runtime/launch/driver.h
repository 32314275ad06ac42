// The one way from a lowered kernel, loop or array expression to code that runs.
#pragma once

#include "compiler/lower/host.h"
#include "runtime/devices/device.h"

namespace qc {

// The kernel for the values that `lowered` was made from. With `is_tailored` it relies on more of them, which
// `lowered` then records for the launches to come.
ir::Kernel kernel_for(lower::Lowered& lowered, bool is_tailored);

// Under --profile, the compilation and each launch are timed, and no launch is put off.
std::unique_ptr<Executable> compile(Device& device, const ir::Kernel& kernel);
bool may_be_put_off(const Executable& executable);

}  // namespace qc
