#include "compiler/analysis/bounds.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "compiler/ir/interval.h"

namespace qc::analysis {
namespace {

using ir::Op;
using Real = Bounds::Real;

// For a function that only rises or only falls in each operand.
template <class Function>
Bounds at_corners(const Bounds& a, const Bounds& b, const Function& function) {
  const std::array values{function(a.low, b.low), function(a.low, b.high), function(a.high, b.low),
                          function(a.high, b.high)};
  if (std::ranges::any_of(values, [](Real value) { return std::isnan(value); })) return {};
  return {std::ranges::min(values), std::ranges::max(values),
          a.may_be_nan || b.may_be_nan || !a.is_finite() || !b.is_finite()};
}

Bounds each_end(const Bounds& a, Real (*rising)(Real)) {
  return {rising(a.low), rising(a.high), a.may_be_nan};
}
Bounds negated(const Bounds& a) { return {-a.high, -a.low, a.may_be_nan}; }

Bounds least(const Bounds& a, const Bounds& b) {
  Real high = std::min(a.high, b.high);
  if (a.may_be_nan) high = std::max(high, b.high);
  if (b.may_be_nan) high = std::max(high, a.high);
  return {std::min(a.low, b.low), high, a.may_be_nan && b.may_be_nan};
}

// Rounding outwards also covers a multiply and add that a device fuses.
template <class Float>
Bounds rounded(const Bounds& exact) {
  constexpr Float infinity = std::numeric_limits<Float>::infinity();
  const auto low = static_cast<Float>(exact.low);
  const auto high = static_cast<Float>(exact.high);
  return {low > exact.low ? std::nextafter(low, -infinity) : low,
          high < exact.high ? std::nextafter(high, infinity) : high, exact.may_be_nan};
}

bool fits(const Bounds& bounds, Type type) {
  const ir::Interval range = ir::Interval::of(type);
  return bounds.low >= (is_unsigned(type) ? 0 : range.low) && bounds.high <= range.high;
}

Bounds in_type(const Bounds& exact, Type type) {
  if (is_float(type)) return type == Type::F32 ? rounded<float>(exact) : rounded<double>(exact);
  constexpr Real wrap = 0x1p32;
  if (type == Type::U32 && exact.low >= -wrap && exact.high <= -1)
    return in_type(Bounds::between(exact.low + wrap, exact.high + wrap), type);
  return fits(exact, type) ? Bounds::between(std::trunc(exact.low), std::trunc(exact.high))
                           : Bounds::of(type);
}

Bounds compared(Op op, const Bounds& a, const Bounds& b) {
  const auto answer = [](bool value) { return Bounds::between(value, value); };
  if (a.may_be_nan || b.may_be_nan) return Bounds::of(Type::Bool);
  if (a.high < b.low) return answer(op != Op::Eq);
  if (a.low > b.high) return answer(op == Op::Ne);
  if (op == Op::Le && a.high == b.low) return answer(true);
  if (op == Op::Lt && a.low == b.high) return answer(false);
  return a.is(b.low) && b.is(a.low) ? answer(op == Op::Eq) : Bounds::of(Type::Bool);
}

// Exactly where the operands are known, else by the IR's own rules for integers.
Bounds of_other(Op op, Type result, Type operand, std::span<const Bounds> operands) {
  std::vector<Number> numbers;
  std::vector<ir::Interval> ranges;
  for (const Bounds& each : operands) {
    if (is_float(operand)) {
      if (each.is(each.low)) numbers.push_back(Number::of_real(static_cast<double>(each.low), operand));
    } else if (fits(each, operand)) {
      ranges.push_back({static_cast<int64_t>(each.low), static_cast<int64_t>(each.high)});
      if (each.is(each.low)) numbers.push_back(Number::of_integer(ranges.back().low, operand));
    } else {
      ranges.push_back(ir::Interval::of(operand));
    }
  }
  if (numbers.size() == operands.size()) return Bounds::of(ir::evaluate(op, result, numbers));
  if (const Bounds& a = operands.front(), &b = operands.back();
      is_integer(operand) && a.low >= 0 && b.is(b.low)) {
    const Real divisor = op == Op::Shr ? std::exp2(b.low) : b.low;
    const Real first = std::floor(a.low / divisor);
    const Real last = std::floor(a.high / divisor);
    if (op == Op::Shr) return Bounds::between(first, last);
    if (op == Op::Rem && divisor > 0 && first == last)
      return Bounds::between(a.low - first * divisor, a.high - first * divisor);
  }
  const bool keeps_small = op == Op::Rem || op == Op::And;
  if (is_float(operand) || is_float(result) ||
      (!keeps_small && !std::ranges::all_of(operands, &Bounds::is_finite)))
    return Bounds::of(result);
  const ir::Interval range = ir::result_range(op, result, ranges);
  const ir::Interval all = ir::Interval::of(result);
  return range.high >= all.high - 1 ? Bounds::of(result) : Bounds::between(range.low, range.high);
}

}  // namespace

Bounds Bounds::of(const Number& number) {
  const Real value = number.type == Type::U64  ? static_cast<Real>(static_cast<uint64_t>(number.integer))
                     : is_integer(number.type) ? static_cast<Real>(number.integer)
                                               : number.real;
  return std::isnan(value) ? Bounds{} : between(value, value);
}

Bounds Bounds::of(Type type) {
  if (type == Type::U32 || type == Type::U64) return between(0, std::ldexp(Real{1}, 8 * byte_size(type)) - 1);
  if (type >= Type::I32) return {.may_be_nan = !is_integer(type)};
  return between(ir::Interval::of(type).low, ir::Interval::of(type).high);
}

Bounds hull(const Bounds& a, const Bounds& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

Bounds bounds_of(Op op, Type result, Type operand, std::span<const Bounds> operands) {
  const Bounds& a = operands.front();
  const Bounds& b = operands.back();
  if (ir::is_comparison(op)) return compared(op, a, b);
  if (op == Op::Not && !is_unsigned(result)) return Bounds::between(-1 - a.high, -1 - a.low);
  switch (op) {
    case Op::Add: return in_type(at_corners(a, b, std::plus()), result);
    case Op::Sub: return in_type(at_corners(a, b, std::minus()), result);
    case Op::Mul: return in_type(at_corners(a, b, std::multiplies()), result);
    case Op::Div:
      return b.low > 0 || b.high < 0 ? in_type(at_corners(a, b, std::divides()), result) : Bounds::of(result);
    case Op::AllAgree: return a;  // Either way the result is the same.
    case Op::Neg: return in_type(negated(a), result);
    case Op::Abs:
      return in_type({std::max({a.low, -a.high, Real{0}}), std::max(-a.low, a.high), a.may_be_nan}, result);
    case Op::Min: return least(a, b);
    case Op::Max: return negated(least(negated(a), negated(b)));
    case Op::Floor: return each_end(a, std::floor);
    case Op::Ceil: return each_end(a, std::ceil);
    case Op::Round: return each_end(a, std::round);
    case Op::Sqrt: return a.low >= 0 ? in_type(each_end(a, std::sqrt), result) : Bounds{};
    case Op::Sin:
    case Op::Cos:
    case Op::Tanh:
    case Op::Erf: return {-1.001, 1.001, a.may_be_nan || !a.is_finite()};
    case Op::Select: return a.is(1) ? operands[1] : a.is(0) ? b : hull(operands[1], b);
    case Op::Convert:
      if (is_float(operand) && is_unsigned(result) && a.low < 0)
        return Bounds::of(result);  // It does not wrap.
      return in_type(a.may_be_nan && is_integer(result) ? hull(a, Bounds::between(0, 0)) : a, result);
    default: return of_other(op, result, operand, operands);
  }
}

}  // namespace qc::analysis
