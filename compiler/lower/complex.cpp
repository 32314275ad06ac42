#include "compiler/lower/complex.h"

#include <cmath>
#include <numbers>

#include "compiler/support/error.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

// Whole exponents of up to this many bits are multiplied out.
constexpr int multiplied_bits = 7;

// Sums and products use the plain formulas. The other functions avoid steps that overflow or vanish where the
// result does not. Nothing branches, so that constants fold and kernels vectorise.
class ComplexArithmetic {
 public:
  ComplexArithmetic(ir::Builder& builder, std::span<const Element> arguments)
      : b(builder), arguments_(arguments) {
    for (const Element& argument : arguments) type_ = common_type(type_, argument.type);
  }

  Element apply(Fn fn) {
    const Element z = at(0);
    const Element w = at(arguments_.size() > 1 ? 1 : 0);
    const bool scales = !is_complex(arguments_.back().type);
    switch (fn) {
      case Fn::Add: return add(z, w);
      case Fn::Sub: return add(z, negate(w));
      case Fn::Neg: return negate(z);
      case Fn::Mul:
        return scales                           ? each(Op::Mul, z, w.real)
               : is_complex(arguments_[0].type) ? mul(z, w)
                                                : each(Op::Mul, w, z.real);
      case Fn::Div: return scales ? each(Op::Div, z, w.real) : div(z, w);
      case Fn::Pow: return power(z, w);
      case Fn::Lerp: return add(z, mul(add(w, negate(z)), at(2)));
      case Fn::Eq: return Element::of(equal(z, w));
      case Fn::Ne: return Element::of(b.op(Op::Not, equal(z, w)));
      case Fn::Real: return Element::of(z.real);
      case Fn::Imag: return Element::of(z.imag);
      case Fn::Conj: return make(z.real, b.op(Op::Neg, z.imag));
      case Fn::Abs: return Element::of(abs(z));
      case Fn::Angle: return Element::of(angle(z));
      case Fn::Complex: return arguments_.size() == 1 ? z : add(z, times_i(w));
      case Fn::Sign: return choose(truth(b, z), direction(z), z);
      case Fn::Floor: return each(Op::Floor, z);
      case Fn::Ceil: return each(Op::Ceil, z);
      case Fn::Round: return each(Op::Round, z);
      case Fn::Sqrt: return sqrt(z);
      case Fn::Rsqrt: return div(of(1), sqrt(z));
      case Fn::Exp: return polar(Op::Exp, z.real, z.imag);
      case Fn::Exp2: return polar(Op::Exp2, z.real, b.mul(z.imag, number(std::numbers::ln2)));
      case Fn::Log: return log(z);
      case Fn::Log2: return each(Op::Div, log(z), number(std::numbers::ln2));
      case Fn::Log10: return each(Op::Div, log(z), number(std::numbers::ln10));
      case Fn::Sinh: return hyperbolic(Op::Sinh, Op::Cosh, z);
      case Fn::Cosh: return hyperbolic(Op::Cosh, Op::Sinh, z);
      case Fn::Tanh: return tanh(z);
      case Fn::Sin: return negate(times_i(hyperbolic(Op::Sinh, Op::Cosh, times_i(z))));
      case Fn::Cos: return hyperbolic(Op::Cosh, Op::Sinh, times_i(z));
      case Fn::Tan: return negate(times_i(tanh(times_i(z))));
      case Fn::IsNan:
      case Fn::IsInf: return Element::of(b.op(Op::Or, test(fn, z.real), test(fn, z.imag)));
      case Fn::IsFinite: return Element::of(b.both(test(fn, z.real), test(fn, z.imag)));
      default:
        throw Error({}, "this operation needs real numbers, but one is complex",
                    "take real(...) or abs(...)");
    }
  }

 private:
  Element at(size_t i) { return convert(b, arguments_[i], type_); }
  Value number(double value) const { return ir::real(value, real_type(type_)); }
  Element make(Value real, Value imag) const { return {type_, real, imag}; }
  Element of(double value) const { return make(number(value), number(0)); }
  Element each(Op op, Element z, Value other = {}) {
    return make(b.op(op, z.real, other), b.op(op, z.imag, other));
  }
  Element choose(Value condition, Element z, Element w) {
    return make(b.select(condition, z.real, w.real), b.select(condition, z.imag, w.imag));
  }
  Value test(Fn fn, Value part) { return lower::apply(b, fn, std::array{Element::of(part)}, part.type).real; }

  Element add(Element z, Element w) { return make(b.add(z.real, w.real), b.add(z.imag, w.imag)); }
  Element negate(Element z) { return make(b.op(Op::Neg, z.real), b.sub(number(0), z.imag)); }
  Element times_i(Element z) { return make(b.op(Op::Neg, z.imag), z.real); }
  Value equal(Element z, Element w) {
    return b.both(b.op(Op::Eq, z.real, w.real), b.op(Op::Eq, z.imag, w.imag));
  }
  Value abs(Element z) { return b.op(Op::Hypot, z.real, z.imag); }
  Value angle(Element z) { return b.op(Op::Atan2, z.imag, z.real); }

  Element mul(Element z, Element w) {
    return make(b.sub(b.mul(z.real, w.real), b.mul(z.imag, w.imag)),
                b.add(b.mul(z.real, w.imag), b.mul(z.imag, w.real)));
  }

  Value less(Value x, double limit) { return b.op(Op::Lt, x, number(limit)); }
  Value greater(Value x, double limit) { return b.op(Op::Lt, number(limit), x); }
  Value is_zero(Value x) { return b.op(Op::Eq, x, number(0)); }
  Value larger_part(Element z) { return b.op(Op::Max, b.op(Op::Abs, z.real), b.op(Op::Abs, z.imag)); }
  // A product that is 0 if `x` is, even when `y` is not finite.
  Value times(Value x, Value y) { return b.select(is_zero(x), x, b.mul(x, y)); }

  // f(s) for a power of 4, s, that moves `size` away from either end of the type's range; s is mostly 1.
  Value rescaling(
      Value size, double (*f)(double) = [](double s) { return s; }) {
    const double limit = type_ == Type::C32 ? 0x1p100 : 0x1p960;
    return b.select(greater(size, limit), number(f(0.25)),
                    b.select(less(size, 1 / limit), number(f(0x1p60)), number(f(1))));
  }

  Element direction(Element z) {
    z = each(Op::Mul, z, rescaling(larger_part(z)));
    return each(Op::Div, z, abs(z));
  }

  // Smith's method, which never squares the divisor.
  Element div(Element z, Element w) {
    const Value scale = rescaling(b.op(Op::Max, larger_part(z), larger_part(w)));
    z = each(Op::Mul, z, scale);
    w = each(Op::Mul, w, scale);
    const Value is_steep = b.op(Op::Lt, b.op(Op::Abs, w.real), b.op(Op::Abs, w.imag));
    z = choose(is_steep, times_i(z), z);
    w = choose(is_steep, times_i(w), w);
    const Value slope = b.select(is_zero(w.imag), w.imag, b.op(Op::Div, w.imag, w.real));
    return each(Op::Div, make(b.add(z.real, b.mul(z.imag, slope)), b.sub(z.imag, b.mul(z.real, slope))),
                b.add(w.real, b.mul(w.imag, slope)));
  }

  // Beyond this an exponential may overflow though its product with a sine does not. It is then taken as two
  // factors, each from half the argument.
  Value is_large(Value x) { return greater(x, type_ == Type::C32 ? 88 : 709); }
  Value halved_if(Value condition, Value x) { return b.select(condition, b.mul(x, number(0.5)), x); }

  // exponential(x) * (cos(y) + i sin(y))
  Element polar(Op exponential, Value x, Value y) {
    const Value splits = is_large(x);
    const Value first = b.op(exponential, halved_if(splits, x));
    const Value second = b.select(splits, first, number(1));
    const auto part = [&](Op wave) { return b.mul(times(first, b.op(wave, y)), second); };
    return make(part(Op::Cos), b.select(is_zero(y), y, part(Op::Sin)));
  }

  // with_cos(x) cos(y) + i with_sin(x) sin(y), which is sinh(z) or cosh(z).
  Element hyperbolic(Op with_cos, Op with_sin, Element z) {
    const Value splits = is_large(b.op(Op::Abs, z.real));
    const Value x = halved_if(splits, z.real);
    const Value second = b.select(splits, b.mul(b.op(Op::Cosh, x), number(2)), number(1));
    const auto part = [&](Op growth, Op wave) {
      return b.mul(times(b.op(growth, x), b.op(wave, z.imag)), second);
    };
    return make(part(with_cos, Op::Cos), b.select(is_zero(z.imag), z.imag, part(with_sin, Op::Sin)));
  }

  // (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), with both sides divided by cosh^2 x.
  Element tanh(Element z) {
    const Value t = b.op(Op::Tanh, z.real);
    const Value sech = b.op(Op::Div, number(1), b.op(Op::Cosh, z.real));
    const Value c = times(sech, b.op(Op::Cos, z.imag));
    const Value s = times(sech, b.op(Op::Sin, z.imag));
    const Element quotient = each(Op::Div, make(t, b.mul(s, c)), b.add(b.mul(t, t), b.mul(c, c)));
    return choose(is_zero(z.imag), make(t, z.imag), quotient);
  }

  Element log(Element z) {
    const Value large = larger_part(z);
    const Value small = b.op(Op::Min, b.op(Op::Abs, z.real), b.op(Op::Abs, z.imag));
    const Value size = abs(each(Op::Mul, z, rescaling(large)));
    // Near the unit circle, rounding the size would lose most of its logarithm. So take log(1 + excess) / 2,
    // and add what rounding that sum lost.
    const Value is_near = b.both(greater(size, 0.75), less(size, 1.25));
    const Value excess = b.add(b.mul(b.sub(large, number(1)), b.add(large, number(1))), b.mul(small, small));
    const Value square = b.add(number(1), excess);
    const Value lost = b.op(Op::Div, b.sub(excess, b.sub(square, number(1))), square);
    const Value logarithm = b.op(Op::Log, b.select(is_near, square, size));
    return make(b.select(is_near, b.mul(b.add(logarithm, lost), number(0.5)),
                         b.sub(logarithm, rescaling(large, [](double s) { return std::log(s); }))),
                angle(z));
  }

  Element sqrt(Element z) {
    const Element scaled = each(Op::Mul, z, rescaling(larger_part(z)));
    const Value is_endless = test(Fn::IsInf, z.imag);
    const Value mean = b.mul(b.add(abs(scaled), b.op(Op::Abs, scaled.real)), number(0.5));
    const Value larger =
        b.mul(b.op(Op::Sqrt, mean), rescaling(larger_part(z), [](double s) { return 1 / std::sqrt(s); }));
    const Value smaller = b.select(is_endless, z.imag, b.op(Op::Div, z.imag, b.add(larger, larger)));
    const Value signed_larger = b.select(less(z.imag, 0), b.op(Op::Neg, larger), larger);
    const Element root =
        choose(less(z.real, 0), make(b.op(Op::Abs, smaller), signed_larger), make(larger, smaller));
    return choose(truth(b, z), root, z);
  }

  Value has_bit(Value count, int bit) {
    return b.op(Op::Ne, b.op(Op::And, count, ir::integer(1 << bit)), ir::integer(0));
  }

  // z * i^quarters, exactly.
  Element turn(Element z, Value quarters) {
    z = choose(has_bit(quarters, 0), make(b.sub(number(0), z.imag), z.real), z);
    return choose(has_bit(quarters, 1), make(b.sub(number(0), z.real), b.sub(number(0), z.imag)), z);
  }

  Element multiplied_power(Element z, Value exponent) {
    const Value count = b.convert(b.op(Op::Abs, exponent), Type::I32);
    const Value inverts = less(exponent, 0);
    Element square = inverts.is(0) ? z : choose(inverts, div(of(1), z), z);
    Element product = choose(has_bit(count, 0), square, of(1));
    for (int bit = 1; bit < multiplied_bits && !b.op(Op::Lt, count, ir::integer(1 << bit)).is(1); ++bit) {
      square = mul(square, square);
      // Multiplying by 1+0i would turn an infinity into NaN.
      const Value is_first = b.op(Op::Eq, b.op(Op::And, count, ir::integer((1 << bit) - 1)), ir::integer(0));
      product = choose(has_bit(count, bit), choose(is_first, square, mul(product, square)), product);
    }
    return product;
  }

  // The exponent modulo 4, taken before an integer is rounded to floating point.
  Value exponent_in_quarters(Element w) {
    const Value given = arguments_[1].real;
    if (is_float(given.type)) return b.convert(b.op(Op::Rem, w.real, number(4)), Type::I32);
    return b.convert(b.op(Op::And, b.convert(given, Type::I64), ir::integer(3, Type::I64)), Type::I32);
  }

  // For a whole exponent the base is first turned towards the positive axis, since the exponent magnifies
  // the rounding of its angle. So powers of -1 and i are exact.
  Element general_power(Element z, Element w, Value is_whole) {
    const Value is_steep = b.op(Op::Lt, b.op(Op::Abs, z.real), b.op(Op::Abs, z.imag));
    const Value nearest = b.select(is_steep, b.select(less(z.imag, 0), ir::integer(3), ir::integer(1)),
                                   b.select(less(z.real, 0), ir::integer(2), ir::integer(0)));
    const Value quarters = b.select(is_whole, nearest, ir::integer(0));
    const Element logarithm = log(turn(z, b.op(Op::Neg, quarters)));
    const Element product = choose(is_zero(w.imag), each(Op::Mul, logarithm, w.real), mul(w, logarithm));
    const Element power =
        turn(polar(Op::Exp, product.real, product.imag), b.mul(quarters, exponent_in_quarters(w)));
    return choose(b.both(b.op(Op::Not, truth(b, z)), greater(w.real, 0)), of(0), power);
  }

  Element power(Element z, Element w) {
    const Value is_whole = equal(w, make(b.op(Op::Floor, w.real), number(0)));
    const Value is_short = b.both(is_whole, less(b.op(Op::Abs, w.real), 1 << multiplied_bits));
    if (is_short.is(1)) return multiplied_power(z, w.real);
    const Element general = general_power(z, w, is_whole);
    return is_short.is(0) ? general : choose(is_short, multiplied_power(z, w.real), general);
  }

  ir::Builder& b;
  std::span<const Element> arguments_;
  Type type_ = Type::C32;
};

}  // namespace

Element apply_complex(ir::Builder& b, Fn fn, std::span<const Element> arguments) {
  return ComplexArithmetic(b, arguments).apply(fn);
}

}  // namespace qc::lower
