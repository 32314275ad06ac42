// A kernel as a flat list of steps over numbered registers. All that a position holds is then a step number
// and its registers, so it can wait at a barrier while the others catch up.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::reference {

// As Number holds its value.
union Register {
  int64_t integer = 0;
  double real;
  std::byte* address;
};

// clang-format off
enum class Code : uint8_t {
  Evaluate,  // result = op(a, b, c), by ir::evaluate. The next lines are its commonest cases.
  AddI32, SubI32, MulI32, AndInteger, EqInteger, NeInteger, LtInteger, LeInteger,
  AddF32, SubF32, MulF32, AddF64, SubF64, MulF64, LtReal, LeReal, Select, Move,
  // These go to step `c`: always; if a is false; if a is true; and, unless a has reached b, after adding 1 to a.
  Jump, JumpUnless, JumpIf, Next,
  // These have details in effects[a]. BeginModify keeps the element's address in b, or goes to step `c`.
  Load, Store, Update, CompareSwap, BeginModify, EndModify, Reduce, Fault, Print, Barrier,
  Stop,
};
// clang-format on

struct Step {
  Code code;
  ir::Op op;
  Type type;          // Of the result.
  Type operand_type;  // Of every operand.
  int result = 0;
  int a = 0;
  int b = 0;
  int c = 0;
};

// An instruction that is not pure and has no control flow.
struct Effect {
  ir::Op op;
  ir::Op combine;
  int index;
  ir::Access access;
  Location location;
  std::vector<int> operands;   // Registers. For a Barrier, the trip counts of the loops around it.
  bool is_write_back = false;  // See analysis::write_backs.

  // As in ir::Inst.
  int buffer() const { return index; }
  int output() const { return index; }
  int site() const { return index; }
};

struct Bytecode : ir::Interface {
  // The first registers hold the position, its place in the block and the parameters.
  static constexpr int position = 0;
  static constexpr int block_position = max_rank;
  static constexpr int first_param = 2 * max_rank;

  std::vector<Step> steps;
  std::vector<Effect> effects;
  std::vector<Register> registers;  // As a position starts: constants are filled in.
  bool has_barrier = false;
};

Bytecode translate(const ir::Kernel& kernel, bool is_checked);

}  // namespace qc::reference
