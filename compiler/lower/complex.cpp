#include "compiler/lower/complex.h"

#include <numbers>

#include "compiler/support/error.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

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
      case Fn::Sign: return choose(truth(b, z), each(Op::Div, z, abs(z)), z);
      case Fn::Floor: return each(Op::Floor, z);
      case Fn::Ceil: return each(Op::Ceil, z);
      case Fn::Round: return each(Op::Round, z);
      case Fn::Sqrt: return sqrt(z);
      case Fn::Rsqrt: return div(of(1), sqrt(z));
      case Fn::Exp: return exp(z);
      case Fn::Exp2: return exp(each(Op::Mul, z, number(std::numbers::ln2)));
      case Fn::Log: return log(z);
      case Fn::Log2: return each(Op::Div, log(z), number(std::numbers::ln2));
      case Fn::Log10: return each(Op::Div, log(z), number(std::numbers::ln10));
      case Fn::Sinh: return sinh(z);
      case Fn::Cosh: return cosh(z);
      case Fn::Tanh: return div(sinh(z), cosh(z));
      case Fn::Sin: return negate(times_i(sinh(times_i(z))));
      case Fn::Cos: return cosh(times_i(z));
      case Fn::Tan: return div(apply(Fn::Sin), apply(Fn::Cos));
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

  // The divisor is scaled first, so that its square neither overflows nor vanishes.
  Element div(Element z, Element w) {
    const Value scale = b.op(Op::Max, b.op(Op::Abs, w.real), b.op(Op::Abs, w.imag));
    const Element unit = each(Op::Div, w, scale);
    const Value norm = b.add(b.mul(w.real, unit.real), b.mul(w.imag, unit.imag));
    return each(Op::Div, mul(z, make(unit.real, b.op(Op::Neg, unit.imag))), norm);
  }

  Element exp(Element z) {
    return each(Op::Mul, make(b.op(Op::Cos, z.imag), b.op(Op::Sin, z.imag)), b.op(Op::Exp, z.real));
  }
  Element log(Element z) { return make(b.op(Op::Log, abs(z)), angle(z)); }

  Element sinh(Element z) {
    return make(b.mul(b.op(Op::Sinh, z.real), b.op(Op::Cos, z.imag)),
                b.mul(b.op(Op::Cosh, z.real), b.op(Op::Sin, z.imag)));
  }
  Element cosh(Element z) {
    return make(b.mul(b.op(Op::Cosh, z.real), b.op(Op::Cos, z.imag)),
                b.mul(b.op(Op::Sinh, z.real), b.op(Op::Sin, z.imag)));
  }

  Element sqrt(Element z) {
    const Value larger = b.op(Op::Sqrt, b.mul(b.add(abs(z), b.op(Op::Abs, z.real)), number(0.5)));
    const Value smaller = b.op(Op::Div, z.imag, b.add(larger, larger));
    const Value signed_larger = b.select(b.op(Op::Lt, z.imag, number(0)), b.op(Op::Neg, larger), larger);
    const Element root = choose(b.op(Op::Lt, z.real, number(0)), make(b.op(Op::Abs, smaller), signed_larger),
                                make(larger, smaller));
    return choose(truth(b, z), root, z);
  }

  Element power(Element z, Element w) {
    const Value is_square = equal(w, of(2));
    if (is_square.is(1)) return mul(z, z);
    const Element general = choose(truth(b, z), exp(mul(w, log(z))), choose(truth(b, w), z, of(1)));
    return choose(is_square, mul(z, z), general);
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
