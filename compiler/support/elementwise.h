#pragma once

#include <cstdint>

namespace qc {

// The operators and functions that act on numbers, and on arrays element by element.
// compiler/lower/arithmetic.h gives each its meaning. The ...OfQuotient are an index `a/b`, `floor(a/b)`,
// `ceil(a/b)` and `int(a/b)`, which are exact for integers.
enum class Fn : uint8_t {
  // clang-format off
  Add, Sub, Mul, Div, IndexOfQuotient, Pow, Neg, Eq, Ne, Lt, Le, Gt, Ge, Not, And, Or, Select,
  BitAnd, BitOr, BitXor, BitNot, Shl, Shr,
  Abs, Sign, Sqrt, Rsqrt, Exp, Exp2, Log, Log2, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Erf,
  Floor, Ceil, Round, Frac, Mod, Periodize, MirrorExt, Min, Max, Clamp, Lerp, Saturate,
  IsNan, IsInf, IsFinite, NextPow2, Complex, Real, Imag, Conj, Angle,
  WrapToInt64, Idiv, FloorOfQuotient, CeilOfQuotient, IntOfQuotient,
  ToInt, ToInt8, ToUint8, ToInt16, ToUint16, ToUint32, ToInt64, ToUint64, ToScalar, ToSingle, ToDouble,
  // clang-format on
};

}  // namespace qc
