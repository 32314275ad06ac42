// Which values of a kernel can be written at the place where they are used.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::codegen {

// An offset as a value, if any, plus a constant. The device adds the constant for free.
struct Address {
  ir::Value base;
  int64_t displacement = 0;
};
Address split_address(const ir::Kernel& kernel, ir::Value offset);

class Uses {
 public:
  explicit Uses(const ir::Kernel& kernel);

  bool is_used(ir::Value value) const { return uses_[value.id].count > 0; }
  // Used once, in its own block, with no effect in between.
  bool can_move_to_use(ir::Value value) const { return uses_[value.id].can_move; }
  // An argument whose only use runs once for each run of its block.
  bool ends_at_use(ir::Value value) const { return value.id >= 0 && uses_[value.id].ends_at_use; }
  bool is_yielded(ir::Value value) const { return uses_[value.id].is_yielded; }
  // C may skip the operand that uses it, which would turn a load into a branch.
  bool is_used_conditionally(ir::Value value) const { return uses_[value.id].is_conditional; }

 private:
  struct Use {
    int count = 0;
    int stretch = 0;
    const ir::Block* block = nullptr;
    bool is_conditional = false;
    bool can_move = false;
    bool ends_at_use = false;
    bool is_yielded = false;
  };

  void visit(const ir::Block& block);
  void note(ir::Value value, int stretch, bool is_conditional = false);
  void note_operands(const ir::Inst& inst, int stretch);

  const ir::Kernel& kernel_;
  std::vector<Use> uses_;
  const ir::Block* block_ = nullptr;
  int stretches_ = 0;  // A stretch is a row of instructions in one block, up to and with the next effect.
};

}  // namespace qc::codegen
