#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

// An update need not be atomic where no other position can touch the element, as in y[pos] += v. Such updates
// become a load and a store.
ir::Kernel update_own_elements_plainly(const ir::Kernel& kernel);

}  // namespace qc::transform
