#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace qc {

// The operators and functions that act on numbers, and on arrays element by element.
// compiler/lower/arithmetic.h gives each its meaning.
enum class Fn : uint8_t {
  // clang-format off
  Add, Sub, Mul, Div, Pow, Neg, Eq, Ne, Lt, Le, Gt, Ge, Not, And, Or, Select,
  BitAnd, BitOr, BitXor, BitNot, Shl, Shr,
  Abs, Sign, Sqrt, Rsqrt, Exp, Exp2, Log, Log2, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Erf,
  Floor, Ceil, Round, Frac, Mod, Periodize, MirrorExt, Min, Max, Clamp, Lerp, Saturate,
  IsNan, IsInf, IsFinite, NextPow2, Complex, Real, Imag, Conj, Angle,
  ToInt, ToInt8, ToUint8, ToInt16, ToUint16, ToUint32, ToInt64, ToUint64, ToScalar, ToSingle, ToDouble,
  // clang-format on
};

struct NamedFn {
  std::string_view name;
  Fn fn;
  int min_arguments;
  int max_arguments;
};

std::span<const NamedFn> elementwise_functions();

// Null for `min` and `max` with one argument too: those are reductions.
const NamedFn* find_elementwise(std::string_view name, int argument_count);

}  // namespace qc
