#include "compiler/lower/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/ir/wrap.h"
#include "compiler/lower/complex.h"
#include "compiler/lower/mixed.h"
#include "compiler/lower/quotients.h"
#include "compiler/lower/range_length.h"
#include "compiler/support/error.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

constexpr int max_expanded_exponent = 16;

std::optional<Op> float_function(Fn fn) {
  static constexpr std::pair<Fn, Op> functions[] = {
      {Fn::Div, Op::Div},   {Fn::Sqrt, Op::Sqrt}, {Fn::Exp, Op::Exp},     {Fn::Exp2, Op::Exp2},
      {Fn::Log, Op::Log},   {Fn::Log2, Op::Log2}, {Fn::Log10, Op::Log10}, {Fn::Sin, Op::Sin},
      {Fn::Cos, Op::Cos},   {Fn::Tan, Op::Tan},   {Fn::Asin, Op::Asin},   {Fn::Acos, Op::Acos},
      {Fn::Atan, Op::Atan}, {Fn::Sinh, Op::Sinh}, {Fn::Cosh, Op::Cosh},   {Fn::Atan2, Op::Atan2},
      {Fn::Tanh, Op::Tanh}, {Fn::Erf, Op::Erf}};
  for (const auto& [name, op] : functions) {
    if (name == fn) return op;
  }
  return std::nullopt;
}

Type conversion_target(Fn fn, Type scalar) {
  const std::array targets{Type::I32, Type::I8,  Type::U8, Type::I16, Type::U16, Type::U32,
                           Type::I64, Type::U64, scalar,   Type::F32, Type::F64};
  return targets[static_cast<int>(fn) - static_cast<int>(Fn::ToInt)];
}

Value saturate_integer(ir::Builder& b, Value value, Type target) {
  const ir::Interval limits = ir::Interval::of(target);
  const ir::Interval possible = ir::Interval::of(value.type);
  const int64_t low = is_unsigned(target) ? 0 : limits.low;
  if (!is_unsigned(value.type) && possible.low < low)
    value = b.op(Op::Max, value, ir::integer(low, value.type));
  if (target != Type::U64 && (possible.high > limits.high || value.type == Type::U64)) {
    value = b.op(Op::Min, value, ir::integer(limits.high, value.type));
  }
  return b.convert(value, ir::register_type(target));
}

// Real operands, promoted to one register type.
class RealArithmetic {
 public:
  RealArithmetic(ir::Builder& builder, std::span<const Element> arguments, Type scalar)
      : b(builder), arguments_(arguments) {
    for (const Element& argument : arguments) type_ = common_type(type_, argument.type);
    float_type_ = is_float(type_) ? type_ : scalar;
  }

  Element apply(Fn fn) {
    if (const auto op = float_function(fn)) {
      return Element::of(b.op(*op, as_float(0), arguments_.size() > 1 ? as_float(1) : Value{}));
    }
    // The remainder of a signed number is signed.
    if ((fn == Fn::Mod || fn == Fn::Periodize) && is_unsigned(type_) &&
        !is_unsigned(ir::register_type(arguments_[0].type)))
      type_ = Type::I64;
    switch (fn) {
      case Fn::Real:
      case Fn::Conj: return arguments_[0];
      case Fn::NextPow2: return next_power_of_two();
      case Fn::Complex:
        return {complex_type(float_type_), as_float(0), arguments_.size() > 1 ? as_float(1) : number(0)};
      case Fn::Min:
      case Fn::Max:
      case Fn::Clamp: {
        // The extreme of two uint8 values is one of them.
        const bool alike = std::all_of(arguments_.begin(), arguments_.end(),
                                       [&](const Element& e) { return e.type == arguments_[0].type; });
        return {alike && arguments_[0].type != Type::Bool ? arguments_[0].type : type_, compute(fn)};
      }
      default: return Element::of(compute(fn));
    }
  }

 private:
  Value at(int i) { return b.convert(arguments_[i].real, type_); }
  // Where order matters, a negative number beside an unsigned one must not wrap.
  Value saturated(int i) { return is_unsigned(type_) ? convert(b, arguments_[i], type_).real : at(i); }
  Value divisor() {
    const Value value = arguments_[1].real;
    if (is_unsigned(value.type)) return convert(b, arguments_[1], type_).real;
    return is_unsigned(type_) ? b.convert(b.op(Op::Abs, b.convert(value, Type::I64)), type_) : at(1);
  }
  Value as_float(int i) { return b.convert(arguments_[i].real, float_type_); }
  Value as_integer(int i) { return convert(b, arguments_[i], is_integer(type_) ? type_ : Type::I32).real; }
  Value number(double value) const { return ir::real(value, float_type_); }

  Value compute(Fn fn) {
    const bool whole = is_integer(type_);
    switch (fn) {
      case Fn::Add: return b.add(at(0), at(1));
      case Fn::Sub: return b.sub(at(0), at(1));
      case Fn::Mul: return b.mul(at(0), at(1));
      case Fn::Pow: return with_sign_by_parity(power(as_float(0), as_float(1)));
      case Fn::Neg: return b.op(Op::Neg, at(0));
      case Fn::Eq: return compare(Op::Eq, 0, 1);
      case Fn::Ne: return compare(Op::Ne, 0, 1);
      case Fn::Lt: return compare(Op::Lt, 0, 1);
      case Fn::Le: return compare(Op::Le, 0, 1);
      case Fn::Gt: return compare(Op::Lt, 1, 0);
      case Fn::Ge: return compare(Op::Le, 1, 0);
      case Fn::BitAnd: return b.op(Op::And, as_integer(0), as_integer(1));
      case Fn::BitOr: return b.op(Op::Or, as_integer(0), as_integer(1));
      case Fn::BitXor: return b.op(Op::Xor, as_integer(0), as_integer(1));
      case Fn::BitNot: return b.op(Op::Not, as_integer(0));
      case Fn::Shl: return shift(Op::Shl);
      case Fn::Shr: return shift(Op::Shr);
      case Fn::Abs: return b.op(Op::Abs, at(0));
      case Fn::Sign: return sign(at(0));
      case Fn::Rsqrt: return b.op(Op::Div, number(1), b.op(Op::Sqrt, as_float(0)));
      case Fn::Floor: return whole ? at(0) : b.op(Op::Floor, at(0));
      case Fn::Ceil: return whole ? at(0) : b.op(Op::Ceil, at(0));
      case Fn::Round: return whole ? at(0) : b.op(Op::Round, at(0));
      case Fn::Frac: return b.sub(as_float(0), b.op(Op::Floor, as_float(0)));
      case Fn::Mod: return b.op(Op::Rem, at(0), divisor());
      case Fn::Periodize: return periodize(at(0), b.op(Op::Abs, divisor()));
      case Fn::MirrorExt: return mirror();
      case Fn::Min: return b.op(Op::Min, saturated(0), saturated(1));
      case Fn::Max: return b.op(Op::Max, saturated(0), saturated(1));
      case Fn::Clamp:
        return arguments_.size() == 2 ? clamp(saturated(0), ir::zero(type_), saturated(1))
                                      : clamp(saturated(0), saturated(1), saturated(2));
      case Fn::Saturate: return clamp(as_float(0), number(0), number(1));
      case Fn::Lerp: return b.add(as_float(0), b.mul(b.sub(as_float(1), as_float(0)), as_float(2)));
      case Fn::IsNan: return b.op(Op::Ne, at(0), at(0));
      case Fn::IsInf: return b.op(Op::Eq, b.op(Op::Abs, as_float(0)), number(HUGE_VAL));
      case Fn::IsFinite: return b.op(Op::Lt, b.op(Op::Abs, as_float(0)), number(HUGE_VAL));
      case Fn::Imag: return ir::zero(type_);
      case Fn::Angle: return b.op(Op::Atan2, number(0), as_float(0));
      default: throw std::logic_error("an elementwise function has no meaning");
    }
  }

  // A negative number is less than any unsigned one.
  Value compare(Op op, int left, int right) {
    const Value result = b.op(op, at(left), at(right));
    if (!is_unsigned(type_)) return result;
    const int other = arguments_[left].real.type == type_ ? right : left;
    const Value value = arguments_[other].real;
    if (is_unsigned(value.type)) return result;
    const Value is_negative = b.op(Op::Lt, value, ir::zero(value.type));
    const bool holds = other == left ? op != Op::Eq : op == Op::Ne;
    return b.select(is_negative, ir::integer(holds, Type::Bool), result);
  }

  Value clamp(Value value, Value low, Value high) { return b.op(Op::Min, b.op(Op::Max, value, low), high); }

  // Only the square is rounded once, as pow is; x^n stays within n/2 units in the last place.
  Value power(Value base, Value exponent) {
    const double count = exponent.is_constant() ? exponent.number().real : 0;
    if (count == -1) return b.op(Op::Div, number(1), base);
    const bool expands =
        count == 2 || (!base.is_constant() && count != 0 && std::abs(count) <= max_expanded_exponent);
    if (!expands || count != std::floor(count)) return b.op(Op::Pow, base, exponent);
    const Value product = by_squaring(base, static_cast<int>(std::abs(count)));
    if (count > 0) return product;
    // The product may overflow or lose digits where its reciprocal would not.
    const Value size = b.op(Op::Abs, product);
    const Value is_normal =
        b.both(b.op(Op::Le, number(float_type_ == Type::F32 ? 0x1p-126 : 0x1p-1022), size),
               b.op(Op::Lt, size, number(HUGE_VAL)));
    return b.branch(
        is_normal, [&] { return ir::Values{b.op(Op::Div, number(1), product)}; },
        [&] { return ir::Values{b.op(Op::Pow, base, exponent)}; })[0];
  }

  Value by_squaring(Value base, int count) {
    if (count == 1) return base;
    const Value half = by_squaring(base, count / 2);
    return count % 2 == 0 ? b.mul(half, half) : b.mul(b.mul(half, half), base);
  }

  // A count outside the width shifts every bit out.
  Value shift(Op op) {
    const Type type = is_integer(arguments_[0].type) ? ir::register_type(arguments_[0].type) : Type::I32;
    const Value value = convert(b, arguments_[0], type).real;
    const Value count = convert(b, arguments_[1], Type::I32).real;
    const Value most = ir::integer(8 * byte_size(type) - 1);
    const Value fits = b.both(b.op(Op::Le, ir::integer(0), count), b.op(Op::Le, count, most));
    const Value shifted = b.op(op, value, b.convert(b.select(fits, count, most), type));
    return op == Op::Shr && !is_unsigned(type) ? shifted : b.select(fits, shifted, ir::zero(type));
  }

  Value sign(Value value) {
    const Value one = b.convert(ir::integer(1), type_);
    const Value otherwise = b.select(b.op(Op::Lt, value, ir::zero(type_)), b.op(Op::Neg, one), value);
    return b.select(b.op(Op::Lt, ir::zero(type_), value), one, otherwise);
  }

  Value periodize(Value value, Value period) {
    const Value rest = b.op(Op::Rem, value, period);
    const Value lifted = b.select(b.op(Op::Lt, rest, ir::zero(type_)), b.add(rest, period), rest);
    // A tiny negative rest plus the period rounds to the period.
    return is_float(type_) ? b.select(b.op(Op::Eq, lifted, period), number(0), lifted) : lifted;
  }

  Value mirror() {
    const bool is_long = is_integer(type_) && type_ != Type::I32;
    const Type type = is_long ? Type::I64 : Type::I32;
    const Value extent = b.op(Op::Max, convert(b, arguments_[1], type).real, ir::integer(1, type));
    Element index = arguments_[0];
    if (index.type == Type::U64)
      index.real = b.op(Op::Rem, index.real, b.mul(b.convert(b.add(extent, -1), Type::U64), 2));
    // Written so that bounds can tell that it is inside, and when it is the index itself.
    const Value at = convert(b, index, type).real;
    const Value last = b.add(extent, -1);
    const Value mirrored =
        b.op(Op::Max, b.op(Op::Min, ir::wrap(b, Boundary::Mirror, at, extent), last), ir::zero(type));
    return b.select(b.both(b.op(Op::Le, ir::zero(type), at), b.op(Op::Le, at, last)), at, mirrored);
  }

  // An exponent that is too large for a float becomes an even one.
  Value with_sign_by_parity(Value result) {
    const Element& exponent = arguments_[1];
    const int64_t exact = int64_t{1} << (float_type_ == Type::F32 ? 24 : 53);
    if (!is_integer(exponent.type) ||
        (exponent.type != Type::U64 && b.kernel().range(exponent.real).within(-exact, exact)))
      return result;
    const Value one = ir::integer(1, exponent.real.type);
    const Value is_odd = b.op(Op::Eq, b.op(Op::And, exponent.real, one), one);
    return b.select(b.both(is_odd, b.op(Op::Lt, as_float(0), number(0))),
                    b.op(Op::Neg, b.op(Op::Abs, result)), result);
  }

  Value power_of_two_from(Value value) {
    Value below = b.sub(b.op(Op::Max, value, ir::integer(1, value.type)), ir::integer(1, value.type));
    for (int step = 1; step < 8 * byte_size(value.type); step *= 2) {
      below = b.op(Op::Or, below, b.op(Op::Shr, below, ir::integer(step, value.type)));
    }
    const bool is_unsigned_long = value.type == Type::U64;
    const Value greatest = ir::integer(is_unsigned_long ? -1 : ir::Interval::of(value.type).high, value.type);
    return b.select(b.op(Op::Eq, below, greatest), greatest, b.add(below, 1));
  }

  // An int, unless the argument or the result needs 64 bits. Beyond those it saturates.
  Element next_power_of_two() {
    if (type_ == Type::I64 || type_ == Type::U64) return Element::of(power_of_two_from(at(0)));
    const Value whole = b.convert(is_integer(type_) ? at(0) : b.op(Op::Ceil, at(0)), Type::I64);
    if (b.kernel().range(whole).high <= 1 << 30 && type_ == Type::I32)
      return Element::of(power_of_two_from(at(0)));
    return int_if_it_fits(b, power_of_two_from(whole));
  }

  ir::Builder& b;
  std::span<const Element> arguments_;
  Type type_ = Type::I32;
  Type float_type_;
};

Element select(ir::Builder& b, Value condition, Element yes, Element no) {
  const Type type = yes.type == no.type ? yes.type : common_type(yes.type, no.type);
  yes = convert(b, yes, type);
  no = convert(b, no, type);
  return {type, b.select(condition, yes.real, no.real),
          yes.imag ? b.select(condition, yes.imag, no.imag) : Value{}};
}

// Constants fold, so this builder never emits anything.
ir::Builder& folder() {
  thread_local ir::Builder builder;
  return builder;
}

}  // namespace

Element Element::of(const Number& number) {
  if (is_complex(number.type)) {
    return {number.type, ir::real(number.real, real_type(number.type)),
            ir::real(number.imag, real_type(number.type))};
  }
  return {number.type, ir::integer(number.integer,
                                   number.type == Type::Bool ? Type::Bool : ir::register_type(number.type))};
}

Number Element::number() const {
  Number result = Number::of_integer(real.bits, type);
  if (imag) result.imag = imag.number().real;
  return result;
}

Value truth(ir::Builder& b, Element element) {
  if (element.type == Type::Bool) return element.real;
  const Value nonzero = b.op(Op::Ne, element.real, ir::zero(element.real.type));
  return element.imag ? b.op(Op::Or, nonzero, b.op(Op::Ne, element.imag, ir::zero(element.imag.type)))
                      : nonzero;
}

Element convert(ir::Builder& b, Element element, Type type) {
  if (element.is_mixed()) return convert_mixed(b, element, type);
  if (element.type == type) return element;
  const Type in_register = ir::register_type(type);
  if (type == Type::Bool) return {type, truth(b, element)};
  if (is_complex(type)) {
    return {type, b.convert(element.real, in_register),
            element.imag ? b.convert(element.imag, in_register) : ir::zero(in_register)};
  }
  if (element.imag)
    throw Error({}, "a complex number is used where a real one is needed", "take real(...) or abs(...)");
  if (is_float(type) || element.type == Type::Bool) return {type, b.convert(element.real, in_register)};
  Value value = element.real;
  if (is_float(value.type))
    value = b.convert(type == Type::I32 ? value : b.op(Op::Round, value), in_register);
  return {type, value.type == type ? value : saturate_integer(b, value, type)};
}

Element apply(ir::Builder& b, Fn fn, std::span<const Element> arguments, Type scalar) {
  if (fn < Fn::ToInt && std::ranges::any_of(arguments, &Element::is_mixed))
    return apply_mixed(b, fn, arguments, scalar);
  const bool has_complex =
      std::any_of(arguments.begin(), arguments.end(), [](const Element& e) { return is_complex(e.type); });
  switch (fn) {
    case Fn::Not: return Element::of(b.op(Op::Not, truth(b, arguments[0])));
    case Fn::And: return Element::of(b.op(Op::And, truth(b, arguments[0]), truth(b, arguments[1])));
    case Fn::Or: return Element::of(b.op(Op::Or, truth(b, arguments[0]), truth(b, arguments[1])));
    case Fn::Select: return select(b, truth(b, arguments[0]), arguments[1], arguments[2]);
    case Fn::WrapToInt64:
      return is_integer(arguments[0].type) ? promote(b, arguments[0], Type::I64) : arguments[0];
    default: break;
  }
  if (is_quotient(fn)) return apply_quotient(b, fn, arguments[0], arguments[1], scalar);
  if (fn >= Fn::ToInt) {
    const Type target = conversion_target(fn, scalar);
    return convert(b, arguments[0], has_complex && is_float(target) ? complex_type(target) : target);
  }
  return has_complex ? apply_complex(b, fn, arguments) : RealArithmetic(b, arguments, scalar).apply(fn);
}

Element load_element(ir::Builder& b, int buffer, Type type, ir::Values indices, ir::Access access) {
  if (!is_complex(type)) {
    const Value value = b.load(buffer, std::move(indices), access);
    return {type, type == Type::Bool ? b.op(Op::Ne, value, ir::integer(0)) : value};
  }
  indices.push_back(ir::integer(0));
  const Value real = b.load(buffer, indices, access);
  indices.back() = ir::integer(1);
  return {type, real, b.load(buffer, indices, access)};
}

void store_element(ir::Builder& b, int buffer, ir::Values indices, Element element, ir::Access access) {
  if (!element.imag)
    return b.store(buffer, std::move(indices), b.convert(element.real, ir::register_type(element.type)),
                   access);
  indices.push_back(ir::integer(0));
  b.store(buffer, indices, element.real, access);
  indices.back() = ir::integer(1);
  b.store(buffer, indices, element.imag, access);
}

Number evaluate(Fn fn, std::span<const Number> arguments, Type scalar) {
  std::array<Element, 3> elements;
  for (size_t i = 0; i < arguments.size(); ++i) elements[i] = Element::of(arguments[i]);
  return apply(folder(), fn, std::span(elements).first(arguments.size()), scalar).number();
}

Number convert(const Number& number, Type type) {
  return number.type == type ? number : convert(folder(), Element::of(number), type).number();
}

Type result_type(Fn fn, std::span<const Type> arguments, Type scalar) {
  std::array<Number, 3> zeros;
  for (size_t i = 0; i < arguments.size(); ++i) zeros[i].type = arguments[i];
  return evaluate(fn, std::span(zeros).first(arguments.size()), scalar).type;
}

Value range_length(ir::Builder& b, Element first, Element step, Element last) {
  return b.add(last_item_number(b, first, step, last, Type::I64), 1);
}

int64_t range_length(const Number& first, const Number& step, const Number& last) {
  return range_length(folder(), Element::of(first), Element::of(step), Element::of(last)).bits;
}

Value random_uniform(ir::Builder& b, Value seed, Value position, Value draw, Type scalar) {
  const auto word = [](uint64_t bits) { return ir::integer(static_cast<int64_t>(bits), Type::U64); };
  // SplitMix64: a Weyl sequence through a bijective mixer.
  const auto mix = [&](Value state, Value step) {
    Value z = b.add(state, b.mul(b.add(b.convert(step, Type::U64), 1), word(0x9E3779B97F4A7C15)));
    z = b.mul(b.op(Op::Xor, z, b.op(Op::Shr, z, word(30))), word(0xBF58476D1CE4E5B9));
    z = b.mul(b.op(Op::Xor, z, b.op(Op::Shr, z, word(27))), word(0x94D049BB133111EB));
    return b.op(Op::Xor, z, b.op(Op::Shr, z, word(31)));
  };
  const Value bits = mix(mix(mix(word(0), seed), draw), position);
  const int precision = scalar == Type::F32 ? 24 : 53;
  const Value top =
      b.convert(b.op(Op::Shr, bits, word(64 - precision)), scalar == Type::F32 ? Type::I32 : Type::I64);
  return b.mul(b.convert(top, scalar), ir::real(std::ldexp(1.0, -precision), scalar));
}

std::optional<Number> named_constant(std::string_view name, Type scalar) {
  if (name == "true" || name == "false") return Number::of_integer(name == "true");
  if (name == "pi") return Number::of_real(std::numbers::pi, scalar);
  if (name == "inf") return Number::of_real(HUGE_VAL, scalar);
  if (name == "nan") return Number::of_real(std::nan(""), scalar);
  return std::nullopt;
}

}  // namespace qc::lower
