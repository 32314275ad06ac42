#include "runtime/interp/numbers.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/support/error.h"

namespace qc::interp {
namespace {

template <class Real>
bool try_function(Fn fn, Real x, Number& out) {
  switch (fn) {
    case Fn::Neg: return set_real(out, -x);
    case Fn::Abs: return set_real(out, std::abs(x));
    case Fn::Sqrt: return set_real(out, std::sqrt(x));
    case Fn::Exp: return set_real(out, std::exp(x));
    case Fn::Log: return set_real(out, std::log(x));
    case Fn::Log2: return set_real(out, std::log2(x));
    case Fn::Log10: return set_real(out, std::log10(x));
    case Fn::Sin: return set_real(out, std::sin(x));
    case Fn::Cos: return set_real(out, std::cos(x));
    case Fn::Tan: return set_real(out, std::tan(x));
    case Fn::Atan: return set_real(out, std::atan(x));
    case Fn::Tanh: return set_real(out, std::tanh(x));
    case Fn::Floor: return set_real(out, std::floor(x));
    case Fn::Ceil: return set_real(out, std::ceil(x));
    case Fn::Round: return set_real(out, std::round(x));
    case Fn::IsFinite: return set_integer(out, std::isfinite(x), Type::Bool);
    case Fn::ToSingle: return set_real(out, static_cast<float>(x));
    case Fn::ToInt: return std::abs(x) < 0x1p31 && set_integer(out, static_cast<int32_t>(x));
    default: return false;
  }
}

bool try_unary(Fn fn, const Number& x, Type scalar, Number& out) {
  if (fn == Fn::Not) return set_integer(out, !x.is_true(), Type::Bool);
  if (fn == Fn::WrapToInt64) return is_integer(x.type) && set_integer(out, x.integer, Type::I64);
  if (x.type == Type::F32) return try_function(fn, static_cast<float>(x.real), out);
  if (x.type == Type::F64) return try_function(fn, x.real, out);
  if (x.type > Type::I32) return false;
  switch (fn) {
    case Fn::Neg: return set_integer(out, static_cast<int32_t>(-x.integer));
    case Fn::Abs: return set_integer(out, static_cast<int32_t>(std::abs(x.integer)));
    case Fn::Floor:
    case Fn::Ceil:
    case Fn::Round:
    case Fn::ToInt: return set_integer(out, x.integer);
    default:
      return scalar == Type::F32 ? try_function<float>(fn, x.integer, out)
                                 : try_function<double>(fn, x.integer, out);
  }
}

template <class Real>
bool try_real_function(Fn fn, Real a, Real b, Number& out) {
  switch (fn) {
    case Fn::Div: return set_real(out, a / b);
    // A large exponent may have been an odd integer.
    case Fn::Pow:
      return std::abs(b) < 0x1p24 && set_real(out, b == 2 ? a * a : b == -1 ? 1 / a : std::pow(a, b));
    case Fn::Mod: return set_real(out, std::fmod(a, b));
    case Fn::IndexOfQuotient: return set_real(out, a / b);
    case Fn::FloorOfQuotient: return set_real(out, std::floor(a / b));
    case Fn::Atan2: return set_real(out, std::atan2(a, b));
    case Fn::Min: return std::islessgreater(a, b) && set_real(out, std::min(a, b));
    case Fn::Max: return std::islessgreater(a, b) && set_real(out, std::max(a, b));
    default: return false;
  }
}

bool try_int_function(Fn fn, int64_t a, int64_t b, Type scalar, Number& out) {
  switch (fn) {
    case Fn::Div:
    case Fn::Pow:
      return scalar == Type::F32 ? try_real_function<float>(fn, a, b, out)
                                 : try_real_function<double>(fn, a, b, out);
    case Fn::IndexOfQuotient:
    case Fn::IntOfQuotient: return b > 0 && set_integer(out, a / b);
    case Fn::Idiv: return b > 0 && a >= 0 && set_integer(out, a / b);
    case Fn::FloorOfQuotient: {
      const int64_t quotient = b > 0 && a >= 0 ? a / b : -1;
      return quotient >= 0 && set_number(out, Number::of_real(static_cast<double>(quotient), scalar));
    }
    case Fn::Mod: return b > 0 && set_integer(out, static_cast<int32_t>(a) % static_cast<int32_t>(b));
    case Fn::Min: return set_integer(out, std::min(a, b));
    case Fn::Max: return set_integer(out, std::max(a, b));
    case Fn::BitAnd: return set_integer(out, a & b);
    case Fn::BitOr: return set_integer(out, a | b);
    case Fn::BitXor: return set_integer(out, a ^ b);
    case Fn::Shl: return b >= 0 && b < 32 && set_integer(out, static_cast<int32_t>(a << b));
    case Fn::Shr: return b >= 0 && b < 32 && set_integer(out, a >> b);
    default: return false;
  }
}

bool try_binary(Fn fn, const Number& a, const Number& b, Type scalar, Number& out) {
  if (fn < Fn::Not && try_operator(fn, a, b, out)) return true;
  if (fn == Fn::And) return set_integer(out, a.is_true() && b.is_true(), Type::Bool);
  if (fn == Fn::Or) return set_integer(out, a.is_true() || b.is_true(), Type::Bool);
  if (a.type == Type::I32 && b.type == Type::I32) {
    return try_int_function(fn, a.integer, b.integer, scalar, out);
  }
  const Type type = std::max(a.type, b.type);
  if (a.type == Type::U64 || b.type == Type::U64 || !is_float(type)) return false;
  return type == Type::F32 ? try_real_function(fn, as_real<float>(a), as_real<float>(b), out)
                           : try_real_function(fn, as_real<double>(a), as_real<double>(b), out);
}

}  // namespace

Number evaluate(Fn fn, std::span<const Number> arguments, Type scalar) {
  if (arguments.size() == 2) return evaluate(fn, arguments[0], arguments[1], scalar);
  Number out;
  if (arguments.size() > 1 || !try_unary(fn, arguments[0], scalar, out))
    out = lower::evaluate(fn, arguments, scalar);
  return out;
}

Number evaluate(Fn fn, const Number& a, const Number& b, Type scalar) {
  Number out;
  if (!try_binary(fn, a, b, scalar, out)) out = lower::evaluate(fn, std::array{a, b}, scalar);
  return out;
}

Number convert(const Number& number, Type type) {
  if (number.type == type) return number;
  if (is_float(type) && (number.type <= Type::U32 || is_float(number.type))) {
    return Number::of_real(number.as_double(), type);
  }
  if (type == Type::I32 && number.type < Type::I32) return Number::of_integer(number.integer);
  return lower::convert(number, type);
}

int64_t to_index(const Number& number) {
  constexpr double far = 0x1p62;
  if (number.type <= Type::I64) return std::clamp<int64_t>(number.integer, -far, far);
  if (is_complex(number.type)) fail("an index cannot be complex");
  const double value = number.as_double();
  return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -far, far));
}

}  // namespace qc::interp
