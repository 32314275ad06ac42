#include "compiler/ir/whole_floats.h"

#include <cmath>

namespace qc::ir {
namespace {

// Whole numbers up to this are exact in a float32.
constexpr int64_t exact_limit = int64_t{1} << 24;
// Below this, the rounding of a quotient never takes it to the next whole number or half.
constexpr int64_t exact_dividend = exact_limit / 2 - 1;

// The int that converts to this very float.
Value as_int(const Kernel& kernel, Value real) {
  if (real.lanes != 1) return {};
  if (real.is_constant()) {
    const double number = real.number().real;
    const bool is_whole = std::abs(number) <= exact_limit && number == std::trunc(number) &&
                          (number != 0 || !std::signbit(number));
    return is_whole ? integer(static_cast<int64_t>(number)) : Value{};
  }
  const Inst* conversion = kernel.definition(real, Op::Convert);
  const Value whole = conversion ? conversion->operands[0] : Value{};
  return whole && whole.type == Type::I32 && kernel.range(whole).within(-exact_limit, exact_limit) ? whole
                                                                                                   : Value{};
}

Value if_exact(Builder& b, Op op, Value x, Value y) {
  const std::array ranges{b.kernel().range(x), b.kernel().range(y ? y : x)};
  return unwrapped_range(op, ranges).within(-exact_limit, exact_limit) ? b.op(op, x, y) : Value{};
}

// The int that equals the float, which may be -0.
Value equal_int(Builder& b, Value real, int depth = 3) {
  if (real.is_constant() && real.lanes == 1 && real.number().real == 0) return integer(0);
  if (const Value whole = as_int(b.kernel(), real)) return whole;
  const Inst* inst = depth > 0 && real.lanes == 1 ? b.kernel().definition(real) : nullptr;
  if (!inst) return {};
  const Op op = inst->op;
  if (op != Op::Select && (op > Op::Max || op == Op::Div)) return {};
  const Value y = equal_int(b, inst->operands.back(), depth - 1);
  if (!y || inst->operands.size() == 1) return y ? b.op(op, y) : y;
  const Value x = equal_int(b, inst->operands[op == Op::Select], depth - 1);
  if (!x || (op == Op::Rem && b.kernel().range(y).low <= 0)) return {};
  return op == Op::Select ? b.select(inst->operands[0], x, y) : if_exact(b, op, x, y);
}

struct Quotient {
  Value dividend;
  int64_t divisor;
};

// The builder writes a division by a power of two as a product.
std::optional<Quotient> as_quotient(Builder& b, Value real) {
  const Inst* inst = real.lanes == 1 ? b.kernel().definition(real) : nullptr;
  if (!inst || (inst->op != Op::Div && inst->op != Op::Mul) || !inst->operands[1].is_constant())
    return std::nullopt;
  const double factor = inst->operands[1].number().real;
  int exponent = 0;
  if (inst->op == Op::Mul && std::frexp(factor, &exponent) != 0.5) return std::nullopt;
  const double divisor = inst->op == Op::Div ? factor : 1 / factor;
  const Value dividend = as_int(b.kernel(), inst->operands[0]);
  if (!dividend || !b.kernel().range(dividend).within(-exact_dividend, exact_dividend) || !(divisor >= 2) ||
      divisor > exact_dividend || divisor != std::trunc(divisor))
    return std::nullopt;
  return Quotient{dividend, static_cast<int64_t>(divisor)};
}

// Round and Ceil would give -0 for some negative dividends.
Value rounded_quotient(Builder& b, Op rounding, const Quotient& quotient) {
  const auto [dividend, divisor] = quotient;
  const int64_t least = b.kernel().range(dividend).low;
  if (least < 0 && rounding != Op::Floor) return {};
  const int64_t lift = least < 0 ? -least / divisor + 1 : 0;
  const int64_t bias = rounding == Op::Floor  ? lift * divisor
                       : rounding == Op::Ceil ? divisor - 1
                                              : divisor / 2;
  return b.add(b.op(Op::Div, b.add(dividend, bias), integer(divisor)), -lift);
}

Value int_result(Builder& b, Op op, Value x, Value y) {
  if (op == Op::Floor || op == Op::Ceil || op == Op::Round) {
    const std::optional<Quotient> quotient = as_quotient(b, x);
    return quotient ? rounded_quotient(b, op, *quotient) : as_int(b.kernel(), x);
  }
  if (op == Op::Abs) {
    const Value whole = equal_int(b, x);
    return whole ? b.op(op, whole) : whole;
  }
  if (op > Op::Max || op == Op::Div || op == Op::Neg) return {};
  // Only where the result cannot be -0.
  if (op == Op::Add && !as_int(b.kernel(), x)) std::swap(x, y);
  const Value left = as_int(b.kernel(), x);
  const Value right = !left ? left : op == Op::Add || op == Op::Sub ? equal_int(b, y) : as_int(b.kernel(), y);
  if (!right) return {};
  const int64_t least_left = b.kernel().range(left).low;
  const int64_t least_right = b.kernel().range(right).low;
  if (op == Op::Mul && least_left <= 0 && least_right <= 0 && std::min(least_left, least_right) < 0)
    return {};
  if (op == Op::Rem && (least_left < 0 || least_right <= 0)) return {};
  return if_exact(b, op, left, right);
}

}  // namespace

Value by_way_of_ints(Builder& b, Op op, Value x, Value y) {
  if (is_comparison(op)) {
    const Value left = equal_int(b, x);
    const Value right = left ? equal_int(b, y) : left;
    return right ? b.op(op, left, right) : right;
  }
  const Value whole = int_result(b, op, x, y);
  if (whole) return b.convert(whole, x.type);
  return (op == Op::Floor || op == Op::Ceil || op == Op::Round) && equal_int(b, x) ? x : Value{};
}

Value converted_by_way_of_int(Builder& b, Value real, Type type) {
  if (is_float(type)) {
    const Value whole = as_int(b.kernel(), real);
    return whole ? b.convert(whole, type) : whole;
  }
  const std::optional<Quotient> quotient = as_quotient(b, real);
  const Value whole =
      quotient ? b.op(Op::Div, quotient->dividend, integer(quotient->divisor)) : equal_int(b, real);
  return whole && (!is_unsigned(type) || b.kernel().range(whole).low >= 0) ? b.convert(whole, type) : Value{};
}

}  // namespace qc::ir
