#include "compiler/lower/quotients.h"

#include <cmath>

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

enum class Rounding : uint8_t { Down, Up, TowardZero };

Rounding rounding_of(Fn fn) {
  return fn == Fn::Idiv || fn == Fn::FloorOfQuotient ? Rounding::Down
         : fn == Fn::CeilOfQuotient                  ? Rounding::Up
                                                     : Rounding::TowardZero;
}

class IntegerQuotient {
 public:
  IntegerQuotient(ir::Builder& builder, const Element& dividend, const Element& divisor)
      : b(builder),
        x_(b.convert(dividend.real, ir::register_type(dividend.type))),
        y_(b.convert(divisor.real, ir::register_type(divisor.type))) {}

  // Signed if either operand is.
  Type type() const {
    return is_unsigned(x_.type) == is_unsigned(y_.type) ? std::max(x_.type, y_.type) : Type::I64;
  }
  Value by_zero() { return b.op(Op::Eq, y_, ir::zero(y_.type)); }
  Value is_negative() { return b.op(Op::Xor, is_below_zero(x_), is_below_zero(y_)); }

  // 0 where the divisor is; one that is too large saturates.
  Value rounded(Rounding rounding) {
    if (!is_unsigned(type()) && x_.type != Type::U64 && y_.type != Type::U64) return of_signed(rounding);
    const Value size = magnitude(rounding);
    const Value value = b.convert(size, type());
    if (is_unsigned(type())) return value;
    return b.select(is_negative(), b.op(Op::Neg, b.convert(at_most(size, highest() + 1), type())),
                    b.convert(at_most(size, highest()), type()));
  }

  Value as_float(Rounding rounding, Type scalar) {
    const Value dividend = b.convert(x_, scalar);
    const Value size = b.convert(magnitude(rounding), scalar);
    const Value general = b.select(by_zero(), b.mul(dividend, ir::real(HUGE_VAL, scalar)),
                                   b.select(is_negative(), b.op(Op::Neg, size), size));
    if (x_.type == Type::U64 || y_.type == Type::U64) return general;
    // Only a zero with a sign, and what no int holds, need the general way.
    const Value is_plain =
        b.both(b.op(Op::Lt, ir::zero(y_.type), y_),
               rounding == Rounding::Down ? ir::boolean(true) : b.op(Op::Not, is_below_zero(x_)));
    return b.select(is_plain, b.convert(rounded(rounding), scalar), general);
  }

  // As converting the infinity or NaN of a division by 0 would.
  Value truncated(Type to) {
    const ir::Interval limits = ir::Interval::of(to);
    const Value saturated =
        b.select(is_below_zero(x_), ir::integer(limits.low, to),
                 b.select(b.op(Op::Eq, x_, ir::zero(x_.type)), ir::zero(to), ir::integer(limits.high, to)));
    return b.select(by_zero(), saturated, convert(b, Element::of(rounded(Rounding::TowardZero)), to).real);
  }

 private:
  Value is_below_zero(Value value) {
    return is_unsigned(value.type) ? ir::boolean(false) : b.op(Op::Lt, value, ir::zero(value.type));
  }
  uint64_t highest() const { return ir::Interval::of(type()).high; }
  Value at_most(Value size, uint64_t limit) {
    return b.op(Op::Min, size, ir::integer(static_cast<int64_t>(limit), size.type));
  }

  // Once the signs are known, the builder leaves one division.
  Value of_signed(Rounding rounding) {
    const Value x = b.convert(x_, type());
    const Value y = b.convert(y_, type());
    const ir::Interval limits = ir::Interval::of(type());
    const Value overflows =
        b.both(b.op(Op::Eq, x, ir::integer(limits.low, type())), b.op(Op::Eq, y, ir::integer(-1, type())));
    const Value quotient = b.select(overflows, ir::integer(limits.high, type()), b.op(Op::Div, x, y));
    if (rounding == Rounding::TowardZero) return quotient;
    const Value rest = b.op(Op::Rem, x, y);
    const Value is_above_zero = b.op(Op::Lt, ir::zero(type()), rest);
    return rounding == Rounding::Down
               ? b.sub(quotient,
                       b.convert(b.select(is_below_zero(y), is_above_zero, is_below_zero(rest)), type()))
               : b.add(quotient,
                       b.convert(b.select(is_below_zero(y), is_below_zero(rest), is_above_zero), type()));
  }

  // Of the rounded quotient, unsigned.
  Value magnitude(Rounding rounding) {
    const Type wide = byte_size(type()) == 8 ? Type::U64 : Type::U32;
    const auto size_of = [&](Value value) {
      const Value bits = b.convert(value, wide);
      return b.select(is_below_zero(value), b.op(Op::Neg, bits), bits);
    };
    const Value x = size_of(x_);
    const Value y = size_of(y_);
    const Value quotient = b.op(Op::Div, x, y);
    if (rounding == Rounding::TowardZero) return quotient;
    const Value grows = rounding == Rounding::Down ? is_negative() : b.op(Op::Not, is_negative());
    return b.add(quotient, b.convert(b.both(grows, b.op(Op::Ne, b.op(Op::Rem, x, y), ir::zero(wide))), wide));
  }

  ir::Builder& b;
  Value x_, y_;
};

Element through_scalar(ir::Builder& b, Fn fn, const Element& dividend, const Element& divisor, Type scalar) {
  const auto then = [&](Fn next, const Element& value) { return apply(b, next, std::array{value}, scalar); };
  const Element quotient = apply(b, Fn::Div, std::array{dividend, divisor}, scalar);
  switch (fn) {
    case Fn::FloorOfQuotient: return then(Fn::Floor, quotient);
    case Fn::CeilOfQuotient: return then(Fn::Ceil, quotient);
    case Fn::IntOfQuotient: return then(Fn::ToInt, quotient);
    case Fn::Idiv:
      return Element::of(
          b.select(truth(b, divisor), then(Fn::ToInt, then(Fn::Floor, quotient)).real, ir::integer(0)));
    default: return quotient;
  }
}

}  // namespace

Element apply_quotient(ir::Builder& b, Fn fn, const Element& dividend, const Element& divisor, Type scalar) {
  if (!is_integer(dividend.type) || !is_integer(divisor.type))
    return through_scalar(b, fn, dividend, divisor, scalar);
  IntegerQuotient quotient(b, dividend, divisor);
  if (fn == Fn::Idiv) return Element::of(quotient.rounded(Rounding::Down));
  const Type whole = fn == Fn::IndexOfQuotient && quotient.type() != Type::I32 ? Type::I64 : Type::I32;
  const bool gives_scalar = fn == Fn::FloorOfQuotient || fn == Fn::CeilOfQuotient;
  return Element::of(gives_scalar ? quotient.as_float(rounding_of(fn), scalar) : quotient.truncated(whole));
}

}  // namespace qc::lower
