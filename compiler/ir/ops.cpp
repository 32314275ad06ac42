#include "compiler/ir/ops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace qc::ir {
namespace {

template <class Visit>
Number with_register_type(Type type, const Visit& visit) {
  switch (type) {
    case Type::U32: return visit(uint32_t{});
    case Type::I64: return visit(int64_t{});
    case Type::U64: return visit(uint64_t{});
    case Type::F32: return visit(float{});
    case Type::F64: return visit(double{});
    default: return visit(int32_t{});
  }
}

template <class T>
T get(const Number& number) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(number.integer);
  return static_cast<T>(number.real);
}

template <class T>
Number make(T value, Type type) {
  if constexpr (std::is_integral_v<T>) return Number::of_integer(static_cast<int64_t>(value), type);
  return Number::of_real(static_cast<double>(value), type);
}

template <std::integral T>
T arithmetic(Op op, T a, T b) {
  const auto x = static_cast<std::make_unsigned_t<T>>(a);
  const auto y = static_cast<std::make_unsigned_t<T>>(b);
  const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
  const auto shift = y % (8 * sizeof(T));
  switch (op) {
    case Op::Add: return x + y;
    case Op::Sub: return x - y;
    case Op::Mul: return x * y;
    case Op::Div: return b == 0 ? 0 : negates ? 0 - x : a / b;
    case Op::Rem: return b == 0 || negates ? 0 : a % b;
    case Op::Neg: return 0 - x;
    case Op::Abs: return a > 0 ? x : 0 - x;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::Shl: return x << shift;
    case Op::Shr: return a >> shift;
    default: throw std::logic_error("not an integer operation");
  }
}

template <std::floating_point T>
T arithmetic(Op op, T a, T b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Rem: return std::fmod(a, b);
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Min: return std::fmin(a, b);
    case Op::Max: return std::fmax(a, b);
    case Op::Scale: return std::isnan(b) ? b : std::scalbln(a, std::lround(b));
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::round(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Log10: return std::log10(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Pow: return std::pow(a, b);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Hypot: return std::hypot(a, b);
    case Op::LostInSum: return std::isfinite(a + b) ? b - ((a + b) - a) : 0;
    default: throw std::logic_error("not a floating-point operation");
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

template <class T>
bool compare(Op op, T a, T b) {
  return op == Op::Eq ? a == b : op == Op::Ne ? a != b : op == Op::Lt ? a < b : a <= b;
}

}  // namespace

std::string_view op_name(Op op) {
#define QC_IR_NAME(name, arity) #name,
  static constexpr std::string_view names[] = {QC_IR_OPS(QC_IR_NAME)};
  return names[static_cast<int>(op)];
}

int arity(Op op) {
#define QC_IR_ARITY(name, arity) arity,
  static constexpr int arities[] = {QC_IR_OPS(QC_IR_ARITY)};
  return arities[static_cast<int>(op)];
}

Number evaluate(Op op, Type result, std::span<const Number> operands) {
  const Number& first = operands.front();
  if (op == Op::AllAgree) return first;
  if (op == Op::Select) return operands[first.integer ? 1 : 2];
  if (op == Op::Not && result == Type::Bool) return Number::of_integer(!first.integer, result);
  if (op == Op::Offset) {
    const Number start = evaluate(Op::Mul, result, operands.first(2));
    return evaluate(Op::Add, result, std::array{start, operands[2]});
  }
  for (const Boundary mode : {Boundary::Mirror, Boundary::Symmetric, Boundary::Circular, Boundary::Clamped}) {
    if (op == wrap_op(mode))
      return Number::of_integer(wrap_index(mode, first.integer, std::max<int64_t>(operands[1].integer, 1)),
                                result);
  }
  if (op == Op::Bitcast) {
    int64_t bytes = 0;
    first.store(&bytes);
    return Number::load(result, &bytes);
  }
  return with_register_type(first.type, [&]<class T>(T) {
    const T a = get<T>(first);
    const T b = get<T>(operands.back());
    if (op == Op::Convert) {
      return with_register_type(result, [&]<class To>(To) { return make(convert<To>(a), result); });
    }
    if (op == Op::Abs && std::is_unsigned_v<T>) return first;
    return is_comparison(op) ? make(compare(op, a, b), Type::Bool) : make(arithmetic(op, a, b), result);
  });
}

Number identity(Op combine, Type type) {
  return with_register_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const T greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T least = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    switch (combine) {
      case Op::Mul: return make(T{1}, type);
      case Op::Min: return make(greatest, type);
      case Op::Max: return make(least, type);
      case Op::And: return make(static_cast<T>(-1), type);
      default: return make(T{0}, type);
    }
  });
}

}  // namespace qc::ir
