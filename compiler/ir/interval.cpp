#include "compiler/ir/interval.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace qc::ir {
namespace {

using Wide = __int128;

// The ends of an integer result before it wraps.
struct Exact {
  Wide low, high;
};
constexpr Wide beyond_any_type = Wide{1} << 100;
constexpr Exact anything{-beyond_any_type, beyond_any_type};

Exact spanning(std::initializer_list<Wide> values) { return {std::min(values), std::max(values)}; }

Exact exact(const Interval& range, Type type) {
  if (type == Type::U64 && range.low < 0) return {0, (Wide{1} << 64) - 1};
  return {range.low, range.high};
}

// Wrapping keeps the order of numbers that all pass the type's end equally often.
Interval wrapped(Exact range, Type type) {
  const Interval all = Interval::of(type);
  const Wide period = Wide{1} << (8 * byte_size(type));
  if (type == Type::Bool || range.high - range.low >= period)
    return range.low >= 0 && range.high <= 1 ? Interval{range.low > 0, range.high > 0} : all;
  const Wide start = is_unsigned(type) ? 0 : all.low;
  const Wide low = start + ((range.low - start) & (period - 1));
  const Wide high = low + (range.high - range.low);
  return high <= all.high ? Interval{static_cast<int64_t>(low), static_cast<int64_t>(high)} : all;
}

Exact bitwise(Op op, Exact a, Exact b) {
  if (op == Op::And && (a.low >= 0 || b.low >= 0))
    return {a.low == 1 && a.high == 1 && b.low == 1 && b.high == 1, a.low < 0   ? b.high
                                                                    : b.low < 0 ? a.high
                                                                                : std::min(a.high, b.high)};
  if (a.low < 0 || b.low < 0) return anything;
  return {op == Op::Or ? std::max(a.low, b.low) : 0,
          (Wide{1} << std::bit_width(static_cast<uint64_t>(a.high | b.high))) - 1};
}

Exact remainder(Exact a, Exact b) {
  if (b.low == b.high && b.low > 0 && a.low >= 0 && a.low / b.low == a.high / b.low)
    return {a.low % b.low, a.high % b.low};
  const Wide most = std::max({-b.low, b.high, Wide{1}}) - 1;
  return {std::clamp(a.low, -most, Wide{0}), std::clamp(a.high, Wide{0}, most)};
}

Exact integer_result(Op op, Exact a, Exact b) {
  constexpr Wide largest_factor = Wide{1} << 63;
  switch (op) {
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Mul:
      if (a.high > largest_factor || b.high > largest_factor) return anything;
      return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case Op::Neg: return {-a.high, -a.low};
    case Op::Not: return {-1 - a.high, -1 - a.low};
    case Op::Abs: return {std::max({a.low, -a.high, Wide{0}}), std::max(-a.low, a.high)};
    case Op::Div:
      if (b.low <= 0 && b.high >= 0) return anything;
      return spanning({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    case Op::Rem: return remainder(a, b);
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise(op, a, b);
    case Op::Shr:
      if (b.low < 0 || b.high > 63) return anything;
      return spanning({a.low >> b.low, a.low >> b.high, a.high >> b.low, a.high >> b.high});
    case Op::Convert: return a;
    default: return anything;
  }
}

int64_t rank_of(double real) {
  const auto magnitude = std::bit_cast<int64_t>(std::abs(real));
  return real < 0 ? -magnitude : magnitude;
}

double of_rank(int64_t rank) {
  const int64_t limited = std::clamp(rank, -rank_of(HUGE_VAL), rank_of(HUGE_VAL));
  return std::copysign(std::bit_cast<double>(std::abs(limited)), static_cast<double>(limited));
}

bool is_finite(const Interval& a) { return std::isfinite(a.least()) && std::isfinite(a.greatest()); }

double in_type(double real, Type type) { return type == Type::F32 ? static_cast<float>(real) : real; }

// A device may fuse a product with a sum and not round it, so it rounds outwards: `toward` is an infinity.
double product(double a, double b, Type type, double toward) {
  const double nearest = in_type(a * b, type);
  const double error = std::isinf(nearest) ? -nearest : std::fma(a, b, -nearest);
  if (error == 0 || std::isnan(nearest) || (error > 0) != (toward > 0)) return nearest;
  return type == Type::F32 ? std::nextafter(static_cast<float>(nearest), static_cast<float>(toward))
                           : std::nextafter(nearest, toward);
}

// For a function that only rises or only falls in each operand.
template <class Function>
Interval at_corners(const Interval& a, const Interval& b, const Function& function) {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  for (const double x : {a.least(), a.greatest()}) {
    for (const double y : {b.least(), b.greatest()}) {
      const double low = function(x, y, -HUGE_VAL);
      if (std::isnan(low)) return {};
      least = std::min(least, low);
      greatest = std::max(greatest, function(x, y, HUGE_VAL));
    }
  }
  return Interval::of_reals(least, greatest, a.may_be_nan || b.may_be_nan || !is_finite(a) || !is_finite(b));
}

Interval negated(const Interval& a) { return Interval::of_reals(-a.greatest(), -a.least(), a.may_be_nan); }

// Min ignores one NaN.
Interval lesser(const Interval& a, const Interval& b) {
  int64_t high = std::min(a.high, b.high);
  if (a.may_be_nan) high = std::max(high, b.high);
  if (b.may_be_nan) high = std::max(high, a.high);
  return {std::min(a.low, b.low), high, a.may_be_nan && b.may_be_nan};
}

Interval float_result(Op op, Type type, const Interval& a, const Interval& b) {
  const auto rising = [&](double (*function)(double)) {
    return Interval::of_reals(in_type(function(a.least()), type), in_type(function(a.greatest()), type),
                              a.may_be_nan);
  };
  if (op <= Op::Div && (a == Interval{} || b == Interval{})) return {};
  switch (op) {
    case Op::Add: return at_corners(a, b, [&](double x, double y, double) { return in_type(x + y, type); });
    case Op::Sub: return float_result(Op::Add, type, a, negated(b));
    case Op::Mul:
      return at_corners(a, b, [&](double x, double y, double toward) { return product(x, y, type, toward); });
    case Op::Div:
      if (b.low <= 0 && b.high >= 0) return {};
      return at_corners(a, b, [&](double x, double y, double) { return in_type(x / y, type); });
    case Op::Rem: {
      const double divisor = std::max(-b.least(), b.greatest());
      const double most = type == Type::F32 ? std::nextafter(static_cast<float>(divisor), 0.0F)
                                            : std::nextafter(divisor, 0.0);
      return Interval::of_reals(std::clamp(a.least(), -most, 0.0), std::clamp(a.greatest(), 0.0, most),
                                a.may_be_nan || b.may_be_nan || !is_finite(a) || (b.low <= 0 && b.high >= 0));
    }
    case Op::Neg: return negated(a);
    case Op::Abs:
      return Interval::of_reals(std::max({a.least(), -a.greatest(), 0.0}), std::max(-a.least(), a.greatest()),
                                a.may_be_nan);
    case Op::Min: return lesser(a, b);
    case Op::Max: return negated(lesser(negated(a), negated(b)));
    case Op::Floor: return rising(std::floor);
    case Op::Ceil: return rising(std::ceil);
    case Op::Round: return rising(std::round);
    case Op::Sqrt: return a.low >= 0 ? rising(std::sqrt) : Interval{};
    case Op::Convert: return rising([](double x) { return x; });
    case Op::Sin:
    case Op::Cos:
    case Op::Tanh:
    case Op::Erf: return Interval::of_reals(-1.001, 1.001, a.may_be_nan || !is_finite(a));
    default: return {};
  }
}

// It rises with its operand, but for a NaN, which gives 0.
Interval converted(const Interval& a, Type from, Type to) {
  const auto end = [&](double real, Wide whole) {
    const Number number = is_float(from) ? Number::of_real(real, Type::F64)
                                         : Number::of_integer(static_cast<int64_t>(whole), from);
    return Interval::of(evaluate(Op::Convert, to, std::array{number}));
  };
  const Interval ends = hull(end(a.least(), exact(a, from).low), end(a.greatest(), exact(a, from).high));
  return is_float(from) && a.may_be_nan ? hull(ends, {0, 0}) : ends;
}

Interval compared(Op op, Type type, const Interval& a, const Interval& b) {
  const bool is_vague =
      is_float(type) ? a.may_be_nan || b.may_be_nan : type == Type::U64 && std::min(a.low, b.low) < 0;
  const std::optional<bool> answer = is_vague ? std::nullopt : decide(op, a, b);
  return answer ? Interval{*answer, *answer} : Interval{0, 1};
}

}  // namespace

Interval Interval::of(Type type) {
  if (type == Type::Bool) return {0, 1};
  if (!is_integer(type) || byte_size(type) == 8) return {};
  const int64_t count = int64_t{1} << (8 * byte_size(type));
  return is_unsigned(type) ? Interval{0, count - 1} : Interval{-count / 2, count / 2 - 1};
}

Interval Interval::of(const Number& number) {
  if (!is_integer(number.type))
    return std::isnan(number.real) ? Interval{} : of_reals(number.real, number.real);
  return number.type == Type::U64 && number.integer < 0 ? Interval{}
                                                        : Interval{number.integer, number.integer};
}

Interval Interval::of_reals(double least, double greatest, bool may_be_nan) {
  if (may_be_nan && least == -HUGE_VAL && greatest == HUGE_VAL) return {};
  return {rank_of(least), rank_of(greatest), may_be_nan};
}

double Interval::least() const { return of_rank(low); }
double Interval::greatest() const { return of_rank(high); }

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

Interval overlap(const Interval& a, const Interval& b) {
  const Interval both{std::max(a.low, b.low), std::min(a.high, b.high), a.may_be_nan && b.may_be_nan};
  return both.low <= both.high ? both : a;
}

Interval result_range(Op op, Type result, Type operand, std::span<const Interval> operands) {
  const Interval& a = operands.front();
  const Interval& b = operands.back();
  if (op == Op::Select) return a.is(1) ? operands[1] : a.is(0) ? b : hull(operands[1], b);
  if (op == Op::AllAgree) return {0, a.high};
  if (op == Op::Broadcast || op == Op::Extract || op == Op::Permute || op == Op::Least) return a;
  if (is_index_wrap(op)) return {0, std::max<int64_t>(b.high, 1) - 1};
  if (op == Op::Offset) {
    const Interval start = result_range(Op::Mul, result, operand, operands.first(2));
    return result_range(Op::Add, result, operand, std::array{start, b});
  }
  if (is_comparison(op)) return compared(op, operand, a, b);
  if (!is_arithmetic(op) || op == Op::Bitcast) return Interval::of(result);
  if (is_float(operand) != is_float(result)) return converted(a, operand, result);
  if (is_float(result)) return float_result(op, result, a, b);
  if (op == Op::Not && result == Type::Bool) return {1 - a.high, 1 - a.low};
  if (op == Op::Shr && b.high >= 8 * byte_size(operand)) return Interval::of(result);
  return wrapped(integer_result(op, exact(a, operand), exact(b, operand)), result);
}

Interval unwrapped_range(Op op, std::span<const Interval> operands) {
  const auto [low, high] =
      integer_result(op, exact(operands.front(), Type::I64), exact(operands.back(), Type::I64));
  const Interval all;
  return low > all.low && high < all.high ? Interval{static_cast<int64_t>(low), static_cast<int64_t>(high)}
                                          : all;
}

std::optional<bool> decide(Op comparison, const Interval& a, const Interval& b) {
  if (a.high < b.low) return comparison != Op::Eq;
  if (a.low > b.high) return comparison == Op::Ne;
  if (comparison == Op::Le && a.high == b.low) return true;
  if (comparison == Op::Lt && a.low == b.high) return false;
  if (a.low == b.high && a.high == b.low) return comparison == Op::Eq;
  return std::nullopt;
}

}  // namespace qc::ir
