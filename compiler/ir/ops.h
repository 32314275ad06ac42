// The operations of the kernel IR, and the meaning of the pure ones.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/support/number.h"

namespace qc::ir {

// Registers are Bool, I32, U32, I64, U64, F32 or F64. Narrower integers exist only in memory, and complex
// numbers are pairs. No pure operation traps or has undefined behaviour.
// clang-format off
#define QC_IR_OPS(X)                                                                                            \
  /* Integers wrap. Integer Div and Rem truncate; a divisor of 0 gives 0, and the least value / -1 wraps. */    \
  X(Add, 2) X(Sub, 2) X(Mul, 2) X(Div, 2) X(Rem, 2) X(Neg, 1) X(Abs, 1)                                         \
  /* Min and Max ignore one NaN. */                                                                             \
  X(Min, 2) X(Max, 2)                                                                                           \
  /* On integers and Bool. A shift count is less than the width; Shr of a signed type keeps the sign. */        \
  X(And, 2) X(Or, 2) X(Xor, 2) X(Not, 1) X(Shl, 2) X(Shr, 2)                                                    \
  /* With a NaN only Ne is true. */                                                                             \
  X(Eq, 2) X(Ne, 2) X(Lt, 2) X(Le, 2) X(Select, 3)                                                              \
  /* Convert: integers wrap; a float truncates and saturates, and NaN gives 0. Never to Bool. */                \
  X(Convert, 1) X(Bitcast, 1)                                                                                   \
  /* x * 2^n on F32, where n is whole and within 250 of 0, or NaN together with x. */                           \
  X(Scale, 2)                                                                                                   \
  /* As C's functions of these names. */                                                                        \
  X(Floor, 1) X(Ceil, 1) X(Round, 1) X(Sqrt, 1) X(Exp, 1) X(Exp2, 1) X(Log, 1) X(Log2, 1) X(Log10, 1)           \
  X(Sin, 1) X(Cos, 1) X(Tan, 1) X(Asin, 1) X(Acos, 1) X(Atan, 1) X(Sinh, 1) X(Cosh, 1) X(Tanh, 1) X(Erf, 1)     \
  X(Pow, 2) X(Atan2, 2) X(Hypot, 2)                                                                             \
  /* Only in GPU code. Each stands for a few of the above, and is one call or expression in C. */               \
  X(Mirror, 2) X(Symmetric, 2) X(Circular, 2) X(Clamped, 2) /* The I32 index that the mode reads, of n. */      \
  X(Offset, 3)     /* major * extent + minor, which does not wrap where it is that of an access. */             \
  X(LostInSum, 2)  /* b - ((a + b) - a), or 0 if the sum is not finite. */                                      \
  /* Its operand, but may be false when that is false for a position that runs in step with this one. */        \
  X(AllAgree, 1)                                                                                                \
  /* Pure leaves: parameter `index`, and coordinate `index` of the position and of its place in its block. */   \
  X(Param, 0) X(Position, 0) X(BlockPosition, 0)                                                                \
  /* On a GPU, along hardware axis `index` (0 is x). */                                                         \
  X(GroupId, 0) X(GroupCount, 0) X(LocalId, 0)                                                                  \
  /* Vectors: a scalar in every lane; 0, 1, 2, ...; (vector, lane); whether any lane is true. */                \
  X(Broadcast, 1) X(Iota, 0) X(Extract, 2) X(Any, 1)                                                            \
  /* The least lane of an I32 vector; (vector, a lane number for each lane). */                                 \
  X(Least, 1) X(Permute, 2)                                                                                     \
  /* (vector, mask): the lanes of the mask, moved to the front. The other lanes hold anything. */               \
  X(Compress, 2)                                                                                                \
  /* The rest are not pure; ir.h gives their operands. */                                                       \
  X(Load, -1) X(Prefetch, -1) X(Store, -1) X(Update, -1) X(Modify, -1) X(CompareSwap, -1) X(Reduce, -1)         \
  X(If, -1) X(For, -1) X(While, -1) X(Lanes, -1) X(Barrier, -1) X(Fault, -1) X(Print, -1)                       \
  X(Fold, -1) X(Scan, -1)                                                                                       \
  X(Slide, -1)       /* vector, fill -> the vector moved up by `index` lanes, over the fill */                  \
  /* Only in the last steps of a GPU schedule. A run is 2 or 4 adjacent elements, aligned as a whole. */        \
  X(LoadRun, -1)     /* offset -> elements... */                                                                \
  X(StoreRun, -1)    /* offset, values... */                                                                    \
  /* Among the threads of a warp that have a bit in `members` (U32), which all must come. */                    \
  X(Shuffle, -1)     /* members, value (U32), a place in the warp -> the value of the thread there */           \
  X(Tally, -1)       /* members, condition, bits (U32) -> for how many threads with a bit it holds */
// clang-format on

enum class Op : uint8_t {
#define QC_IR_ENUMERATOR(name, arity) name,
  QC_IR_OPS(QC_IR_ENUMERATOR)
#undef QC_IR_ENUMERATOR
};

std::string_view op_name(Op op);
int arity(Op op);  // -1 when not pure.

constexpr bool is_pure(Op op) { return op < Op::Load; }
constexpr bool is_arithmetic(Op op) { return op <= Op::AllAgree; }  // What evaluate() takes.
constexpr bool is_comparison(Op op) { return op >= Op::Eq && op <= Op::Le; }
constexpr bool is_transcendental(Op op) { return op >= Op::Exp && op <= Op::Hypot; }
constexpr bool is_index_wrap(Op op) { return op >= Op::Mirror && op <= Op::Clamped; }
constexpr bool is_access(Op op) { return op >= Op::Load && op <= Op::CompareSwap; }
constexpr bool is_loop(Op op) { return op == Op::For || op == Op::While; }
constexpr bool is_control(Op op) { return op >= Op::If && op <= Op::While; }

// The operation of a mode that wraps.
constexpr Op wrap_op(Boundary mode) {
  return static_cast<Op>(static_cast<int>(Op::Mirror) + static_cast<int>(mode) -
                         static_cast<int>(Boundary::Mirror));
}

// The register that holds an element of `type` (or one part of it).
constexpr Type register_type(Type type) { return type < Type::I32 ? Type::I32 : real_type(type); }

// The one definition of each arithmetic operation: the interpreter, the folder and the reference device use
// it.
Number evaluate(Op op, Type result, std::span<const Number> operands);

// The start value of a reduction by Add, Mul, Min, Max, And, Or or Xor.
Number identity(Op combine, Type type);

}  // namespace qc::ir
