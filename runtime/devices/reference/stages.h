// For `--schedule passes=N`, which lets the reference device run a kernel as the shared passes leave it. When
// a device gives a wrong result, the least N that does so too names the pass at fault.
#pragma once

#include "compiler/transform/passes.h"

namespace qc::reference {

// The kernel after the first `count` stages. The result still says what each position of its grid does.
ir::Kernel run_stages(const transform::Passes& passes, const ir::Kernel& kernel, int count);

}  // namespace qc::reference
