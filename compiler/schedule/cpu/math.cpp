#include "compiler/schedule/cpu/math.h"

#include <array>
#include <cmath>
#include <numbers>

#include "compiler/ir/rewriter.h"

namespace qc::schedule::cpu {
namespace {

using namespace ir;

// Each function reduces its argument to a short interval, where a polynomial is exact to rounding.
class Math {
 public:
  explicit Math(Builder& builder) : b(builder) {}

  Value exp(Value x) {
    // ln 2 in two parts, the first so short that its product with n is exact.
    constexpr double ln2_high = 0.693359375;
    x = limit(x, -105, 89);
    const Value whole = nearest(b.mul(x, like(x, std::numbers::log2e))).first;
    const Value coarse = b.add(x, b.mul(whole, like(x, -ln2_high)));
    return b.op(Op::Scale, exp_series(b.add(coarse, b.mul(whole, like(x, ln2_high - std::numbers::ln2)))),
                whole);
  }

  // `x` may be a float64, which keeps pow accurate for large results.
  Value exp2(Value x) {
    x = limit(x, -152, 129);
    const Value whole = nearest(b.convert(x, Type::F32)).first;
    const Value rest = b.mul(b.sub(x, b.convert(whole, x.type)), like(x, std::numbers::ln2));
    return b.op(Op::Scale, b.convert(exp_series(rest), Type::F32), whole);
  }

  Value log(Value x, bool base_two) {
    const auto [exponent, log_mantissa] = split_log(x, Type::F32);
    const Value result = base_two ? b.add(exponent, b.mul(log_mantissa, like(x, std::numbers::log2e)))
                                  : b.add(log_mantissa, b.mul(exponent, like(x, std::numbers::ln2)));
    const Value special =
        b.select(b.op(Op::Eq, x, like(x, 0)), like(x, -HUGE_VAL), b.select(less(x, 0), like(x, NAN), x));
    return b.select(is_positive_and_finite(x), result, special);
  }

  Value pow(Value signed_x, Value y) {
    const Value x = b.op(Op::Abs, signed_x);
    const Value is_whole = b.op(Op::Eq, b.op(Op::Floor, y), y);
    const Value has_sign = b.op(Op::Lt, b.bitcast(signed_x, Type::I32), integer(0));
    const Value is_plain =
        b.both(b.both(b.op(Op::Or, is_whole, b.op(Op::Le, like(x, 0), signed_x)), less(x, HUGE_VAL)),
               less(b.op(Op::Abs, y), HUGE_VAL));
    const Value has_plain_zero = b.op(Op::Or, b.op(Op::Lt, like(x, 0), x), b.op(Op::Lt, like(y, 0), y));
    return where(b.both(is_plain, has_plain_zero), Op::Pow, signed_x, y, [&] {
      const double power = y.is_constant() ? y.number().real : 0;
      if (std::abs(power) == 0.5 || power == 1.5) {
        const Value root = b.op(Op::Sqrt, x);
        return power < 0 ? b.op(Op::Div, like(x, 1), root) : power < 1 ? root : b.mul(x, root);
      }
      const auto [exponent, log_mantissa] = split_log(x, Type::F64);
      const Value log2 = b.add(exponent, b.mul(log_mantissa, like(exponent, std::numbers::log2e)));
      const Value size =
          b.select(b.op(Op::Eq, x, like(x, 0)), like(x, 0), exp2(b.mul(log2, b.convert(y, Type::F64))));
      const Value half = b.mul(y, like(y, 0.5));
      const Value is_odd = b.both(is_whole, b.op(Op::Ne, b.op(Op::Floor, half), half));
      return b.select(b.both(has_sign, is_odd), b.op(Op::Neg, size), size);
    });
  }

  Value sine(Op op, Value x) {
    constexpr double largest_reduced = 1e5;
    return where(less(b.op(Op::Abs, x), largest_reduced), op, x, {}, [&] {
      const auto [whole, n] = nearest(b.mul(x, like(x, 2 / std::numbers::pi)));
      const Value turned = b.mul(b.convert(whole, Type::F64), real(std::numbers::pi / 2, Type::F64));
      const Value r = b.convert(b.sub(b.convert(x, Type::F64), turned), Type::F32);
      const Value square = b.mul(r, r);
      const Value sin =
          b.add(r, b.mul(b.mul(r, square),
                         series(square, 4, [](int k) { return taylor_sign(k + 1) / factorial(2 * k + 3); })));
      const Value cos = series(square, 6, [](int k) { return taylor_sign(k) / factorial(2 * k); });
      const Value quadrant = b.add(n, op == Op::Cos ? 1 : 0);
      const auto has_bit = [&](int bit) {
        return b.op(Op::Ne, b.op(Op::And, quadrant, integer(bit)), integer(0));
      };
      const Value magnitude = b.select(has_bit(1), cos, sin);
      return b.select(has_bit(2), b.op(Op::Neg, magnitude), magnitude);
    });
  }

  // Exact: in float64 a quotient this small cannot round up to a whole number, and no later step rounds.
  Value remainder(Value x, Value y) {
    const Value dividend = b.convert(b.op(Op::Abs, x), Type::F64);
    const Value divisor = b.convert(b.op(Op::Abs, y), Type::F64);
    const Value quotient = b.op(Op::Div, dividend, divisor);
    return where(b.both(less(quotient, 0x1p24), less(divisor, HUGE_VAL)), Op::Rem, x, y, [&] {
      const Value rest = b.convert(b.sub(dividend, b.mul(b.op(Op::Floor, quotient), divisor)), Type::F32);
      const Value sign = b.op(Op::And, b.bitcast(x, Type::I32), integer(INT32_MIN));
      return b.bitcast(b.op(Op::Or, b.bitcast(rest, Type::I32), sign), Type::F32);
    });
  }

 private:
  static Value like(Value x, double value) { return real(value, x.type); }
  static double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
  static double taylor_sign(int k) { return k % 2 ? -1 : 1; }
  Value less(Value x, double limit) { return b.op(Op::Lt, x, like(x, limit)); }
  Value is_positive_and_finite(Value x) { return b.both(b.op(Op::Lt, like(x, 0), x), less(x, HUGE_VAL)); }

  // The fast form where it holds and the C library elsewhere, so that a result never depends on its
  // neighbours.
  Value where(Value holds, Op op, Value x, Value y, const std::function<Value()>& fast) {
    const Value quick = fast();
    return b.branch(
        b.op(Op::AllAgree, holds), [&] { return Values{quick}; },
        [&] { return Values{b.select(holds, quick, b.op(op, x, y))}; })[0];
  }

  // Unlike Min and Max, keeps a NaN.
  Value limit(Value x, double low, double high) {
    x = b.select(less(x, low), like(x, low), x);
    return b.select(b.op(Op::Lt, like(x, high), x), like(x, high), x);
  }

  // The nearest whole number, as a float and an int: adding 1.5 * 2^23 leaves it in the low bits.
  std::pair<Value, Value> nearest(Value x) {
    const Value magic = like(x, 0x1.8p23);
    const Value shifted = b.add(x, magic);
    return {b.sub(shifted, magic), b.sub(b.bitcast(shifted, Type::I32), b.bitcast(magic, Type::I32))};
  }

  Value series(Value x, int terms, const std::function<double(int)>& coefficient) {
    Value sum = like(x, coefficient(terms - 1));
    for (int k = terms - 2; k >= 0; --k) sum = b.add(b.mul(sum, x), like(x, coefficient(k)));
    return sum;
  }

  // For x within ln(2)/2 of 0. The coefficients minimise the largest relative error, which is 3e-9.
  Value exp_series(Value x) {
    static constexpr std::array coefficients{1.0,         1.0,           0.499999934,  0.166665206,
                                             0.041668388, 0.00836871689, 0.00138145985};
    return series(x, coefficients.size(), [](int k) { return coefficients[k]; });
  }

  // x = 2^exponent * m with m near 1, and log m = 2 atanh((m-1)/(m+1)).
  std::pair<Value, Value> split_log(Value x, Type type) {
    const Value is_denormal = less(x, 0x1p-126);
    const Value bits = b.bitcast(b.select(is_denormal, b.mul(x, like(x, 0x1p23)), x), Type::I32);
    const Value exponent =
        b.op(Op::Shr, b.sub(bits, b.bitcast(like(x, std::numbers::sqrt2 / 2), Type::I32)), integer(23));
    const Value m = b.convert(b.bitcast(b.sub(bits, b.mul(exponent, 1 << 23)), Type::F32), type);
    const Value f = b.sub(m, like(m, 1));
    const Value s = b.op(Op::Div, f, b.add(m, like(m, 1)));
    const Value square = b.mul(s, s);
    const Value tail =
        b.mul(square, series(square, type == Type::F32 ? 4 : 6, [](int k) { return 2.0 / (2 * k + 3); }));
    // 2s is f - s*f, which leaves the rounding of s to a small term.
    return {b.convert(b.sub(exponent, b.select(is_denormal, integer(23), integer(0))), type),
            b.sub(f, b.mul(s, b.sub(f, tail)))};
  }

  Builder& b;
};

}  // namespace

bool is_expandable(const Inst& inst) {
  return (is_transcendental(inst.op) || inst.op == Op::Rem) && inst.result().type == Type::F32;
}

Kernel expand_math(const Kernel& kernel) {
  return rewrite(kernel, [](Rewriter& r, const Inst& inst) -> Values {
    if (!is_expandable(inst)) return r.copy(inst);
    Math math(r.b);
    const Value x = r[inst.operands[0]];
    switch (inst.op) {
      case Op::Exp: return {math.exp(x)};
      case Op::Exp2: return {math.exp2(x)};
      case Op::Log:
      case Op::Log2: return {math.log(x, inst.op == Op::Log2)};
      case Op::Pow: return {math.pow(x, r[inst.operands[1]])};
      case Op::Rem: return {math.remainder(x, r[inst.operands[1]])};
      case Op::Sin:
      case Op::Cos: return {math.sine(inst.op, x)};
      default: return r.copy(inst);
    }
  });
}

}  // namespace qc::schedule::cpu
