#pragma once

#include "compiler/ir/rewriter.h"

namespace qc::transform {

// What an Update or a Modify makes of the element `old`.
ir::Value updated_element(ir::Rewriter& r, const ir::Inst& update, ir::Value old);

// An update need not be atomic where no other position can touch the element, as in y[pos] += v. Such updates
// become a load and a store.
ir::Kernel update_own_elements_plainly(const ir::Kernel& kernel);

}  // namespace qc::transform
