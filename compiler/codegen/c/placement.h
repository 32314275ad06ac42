// Decides which values of a kernel are written where they are used, and which get a variable.
#pragma once

#include <unordered_map>

#include "compiler/ir/ir.h"

namespace qc::codegen {

class Placement {
 public:
  // Instructions, and the beginnings and ends of blocks, are numbered in the order of the text.
  using Time = int;
  struct Span {
    Time begin = 0, end = 0;
  };

  // Code that is not for reading keeps each operation once, and in its place among the effects.
  Placement(const ir::Kernel& kernel, bool is_for_reading);

  bool is_used(ir::Value value) const { return !facts_[value.id].uses.empty(); }
  bool is_inline(ir::Value value) const { return facts_[value.id].is_inline; }
  // An If that only works out one value, and so is written with `?`.
  bool is_expression(const ir::Inst& branch) const;
  // An address is an Offset that serves only accesses. This gives the buffer of one of them, or else -1.
  int addressed_buffer(ir::Value value) const { return facts_[value.id].buffer; }
  // It is an address, and is worked out only where such an access is made.
  bool cannot_overflow(ir::Value value) const { return facts_[value.id].cannot_overflow; }
  // Whether the value is an access's whole offset, and not only a part of it.
  bool is_whole_address(ir::Value address) const;
  // Whether it serves a statement of its own block.
  bool is_used_nearby(ir::Value value) const;

  // From an instruction to the end of its last region.
  Span span(const ir::Inst& inst) const;
  Span span(const ir::Block& block) const { return blocks_.at(&block).span; }
  // Until when each statement that names the value needs it, in rising order. That is the end of a loop which
  // the statement is in and the value is not.
  const std::vector<Time>& needed_until(ir::Value value) const { return facts_[value.id].needed_until; }

 private:
  struct BlockFacts {
    Span span;
    const BlockFacts* loop = nullptr;  // The innermost that repeats, this one included.
    const BlockFacts* outer_loop = nullptr;
  };
  struct Spot {
    Time time;
    const BlockFacts* block;
  };
  struct Use {
    Spot spot;
    const ir::Inst* user;  // For a yield, the owner of the block.
    int operand;           // -1 for a yield.
  };
  struct Facts {
    Spot definition{};
    std::vector<Use> uses;
    std::vector<Spot> statements;  // Where the text that names it ends up.
    std::vector<Time> needed_until;
    bool is_inline = false;
    // Of its expression:
    int size = 1;
    Time expires = std::numeric_limits<Time>::max();  // An effect then changes what it reads.
    bool is_costly = false;
    bool reads_memory = false;
    // Of an address:
    int buffer = -1;
    bool is_certain = false;  // An access of its own block uses it.
    bool cannot_overflow = false;
  };

  void number(const ir::Block& block, const BlockFacts* around, bool repeats);
  void find_uses(const ir::Block& block, const ir::Inst* owner);
  void note_operands(const ir::Inst& inst, Spot spot);
  void find_address(const ir::Inst& offset);
  void decide(const ir::Block& block);
  void measure(const ir::Inst& inst, Facts& own);
  bool may_inline(const ir::Inst& inst, const Facts& own) const;
  void follow_to_statements(const ir::Block& block);
  void follow_to_statements(Facts& own);
  static Time reach(Spot definition, Spot use);

  const ir::Kernel& kernel_;
  bool is_for_reading_;
  std::vector<Facts> facts_;  // By id.
  std::unordered_map<const ir::Inst*, Time> times_;
  std::unordered_map<const ir::Block*, BlockFacts> blocks_;
  // The times of the effects that a value may not pass: by buffer for the private ones, else under -1.
  std::unordered_map<int, std::vector<Time>> effects_;
  Time now_ = 0;
};

}  // namespace qc::codegen
