// Arithmetic on the host's numbers. compiler/lower/arithmetic.h defines it; these are shortcuts for the
// commonest cases, which a unit test holds equal to the definition.
#pragma once

#include <cmath>

#include "compiler/support/elementwise.h"
#include "compiler/support/number.h"

namespace qc::interp {

Number evaluate(Fn fn, std::span<const Number> arguments, Type scalar);
Number evaluate(Fn fn, const Number& a, const Number& b, Type scalar);
Number convert(const Number& number, Type type);
// Truncated and saturated.
int64_t to_index(const Number& number);

// Field by field, because copying a whole Number that was just written stalls the processor.
inline bool set_integer(Number& out, int64_t value, Type type = Type::I32) {
  out.type = type;
  out.integer = value;
  out.imag = 0;
  return true;
}

template <class Real>
bool set_real(Number& out, Real value) {
  out.type = sizeof(Real) == sizeof(float) ? Type::F32 : Type::F64;
  out.real = value;
  out.imag = 0;
  return true;
}

inline bool set_number(Number& out, const Number& number) {
  out.type = number.type;
  out.integer = number.integer;
  out.imag = number.imag;
  return true;
}

// Of a real number that is not a uint64.
template <class Real>
Real as_real(const Number& number) {
  return is_integer(number.type) ? static_cast<Real>(number.integer) : static_cast<Real>(number.real);
}

template <class T>
[[gnu::always_inline]] inline bool try_compare(Fn fn, T a, T b, Number& out) {
  switch (fn) {
    case Fn::Eq: return set_integer(out, a == b, Type::Bool);
    case Fn::Ne: return set_integer(out, a != b, Type::Bool);
    case Fn::Lt: return set_integer(out, a < b, Type::Bool);
    case Fn::Le: return set_integer(out, a <= b, Type::Bool);
    case Fn::Gt: return set_integer(out, a > b, Type::Bool);
    case Fn::Ge: return set_integer(out, a >= b, Type::Bool);
    default: return false;
  }
}

template <class Real>
[[gnu::always_inline]] inline bool try_reals(Fn fn, Real a, Real b, Number& out) {
  switch (fn) {
    case Fn::Add: return set_real(out, a + b);
    case Fn::Sub: return set_real(out, a - b);
    case Fn::Mul: return set_real(out, a * b);
    case Fn::Div: return set_real(out, a / b);
    default: return try_compare(fn, a, b, out);
  }
}

[[gnu::always_inline]] inline bool try_ints(Fn fn, int64_t a, int64_t b, Number& out) {
  switch (fn) {
    case Fn::Add: return set_integer(out, static_cast<int32_t>(a + b));
    case Fn::Sub: return set_integer(out, static_cast<int32_t>(a - b));
    case Fn::Mul: return set_integer(out, static_cast<int32_t>(a * b));
    default: return try_compare(fn, a, b, out);
  }
}

// The operators on ints and floats. False for anything else. `out` may be an operand.
[[gnu::always_inline]] inline bool try_operator(Fn fn, const Number& a, const Number& b, Number& out) {
  if (a.type == Type::I32 && b.type == Type::I32) return try_ints(fn, a.integer, b.integer, out);
  const Type wider = std::max(a.type, b.type);
  if (wider <= Type::I32) return try_ints(fn, a.integer, b.integer, out);
  if (a.type == Type::U64 || b.type == Type::U64) return false;
  if (wider == Type::F32) return try_reals(fn, as_real<float>(a), as_real<float>(b), out);
  return wider == Type::F64 && try_reals(fn, as_real<double>(a), as_real<double>(b), out);
}

}  // namespace qc::interp
