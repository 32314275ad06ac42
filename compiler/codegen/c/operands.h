// The values that an instruction names in C, where these are not simply its operands.
#pragma once

#include "compiler/ir/views.h"

namespace qc::codegen {

// An offset as a value, if any, plus a constant. The device adds the constant for free.
struct Address {
  ir::Value base;
  int64_t displacement = 0;
};
Address split_address(const ir::Kernel& kernel, ir::Value offset);

// What a loop's counter is compared with.
struct Limit {
  ir::Value value;
  bool is_included = true;
};
Limit loop_limit(const ir::Kernel& kernel, const ir::ForOp& loop);

// The index and the extent, if `inst` tests by one unsigned comparison that the index is inside.
ir::Values inside_test(const ir::Kernel& kernel, const ir::Inst& inst);

bool has_offset(const ir::Inst& inst);

// In the order of the operands. The base of a constant address is no value.
ir::Values named_operands(const ir::Kernel& kernel, const ir::Inst& inst);

}  // namespace qc::codegen
