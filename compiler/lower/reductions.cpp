// A result that fits its type must not be lost to a sum or a square on the way that does not. Each reduction
// of floats therefore first takes the plain way, and looks at what came out. Only if that is infinite, or so
// small that squares may have vanished, does it start again on items scaled by a power of two, which rounds
// nothing. Integers are added or subtracted exactly before they become floats. None of it needs a double,
// which some GPUs lack.

#include "compiler/lower/reductions.h"

#include <cfloat>
#include <cmath>

#include "compiler/lower/arithmetic.h"

namespace qc::lower {
namespace {

using Value = Algebra::Value;

Fn conversion_to(Type type) {
  return type == Type::I64 ? Fn::ToInt64 : real_type(type) == Type::F32 ? Fn::ToSingle : Fn::ToDouble;
}

class Reducer {
 public:
  Reducer(Algebra& algebra, Value items, Type scalar)
      : a(algebra), x_(items), real_(is_integer(items.type) ? scalar : real_type(items.type)) {}

  Value sum() {
    if (is_integer(x_.type)) return integer_fold(Fn::Add, x_);
    if (a.most_items() <= 2 || a.adds_without_limits() || a.is_never_negative(x_)) return rounded(a.fold(Fn::Add, x_));
    return without_overflow([&](Value items) { return a.fold(Fn::Add, items); });
  }

  Value mean() {
    if (!is_integer(x_.type)) return without_overflow([&](Value items) { return average(items); });
    const Value wrapped = integer_fold(Fn::Add, x_);
    if (byte_size(x_.type) < 8) return rounded(op(Fn::Div, wrapped, a.count()));
    // The sum of the upper halves cannot wrap, and tells how often the whole sum has.
    const Value upper = integer_fold(Fn::Add, op(Fn::Shr, x_, integer(32)));
    const Value lower = op(Fn::Sub, wrapped, op(Fn::Shl, upper, integer(32)));
    const Value high = op(Fn::Add, upper, op(Fn::Shr, lower, integer(32)));
    const Value long_mean = op(Fn::Add, op(Fn::Mul, op(Fn::Div, high, a.count()), power_of_two(32)),
                               op(Fn::Div, op(Fn::BitAnd, lower, integer(0xFFFFFFFF)), a.count()));
    const Value fits = op(Fn::Lt, op(Fn::Abs, high), integer(1 << 30));
    return rounded(op(Fn::Select, fits, op(Fn::Div, wrapped, a.count()), long_mean));
  }

  Value product() {
    if (is_integer(x_.type)) return integer_fold(Fn::Mul, x_);
    const Value plain = rounded(a.fold(Fn::Mul, x_));
    if (a.most_items() <= 2 || a.multiplies_without_limits()) return plain;
    return a.unless(is_within(op(Fn::Abs, plain), real_ == Type::F32 ? FLT_MIN : DBL_MIN), plain, [&] {
      // The exponents are added, and what is left of the items, all near 1, is multiplied.
      const Value logarithm = op(Fn::Log2, op(Fn::Abs, x_));
      const Value exponent = op(Fn::Select, op(Fn::IsFinite, logarithm), op(Fn::Round, logarithm), real(0));
      const Value rest = a.fold(Fn::Mul, times_exp2(x_, op(Fn::Neg, exponent)));
      const Value careful = rounded(times_exp2(rest, a.fold(Fn::Add, exponent)));
      const Value has_zero = a.fold(Fn::Or, op(Fn::Eq, x_, integer(0)));
      const Value is_zero = op(Fn::And, has_zero, a.fold(Fn::And, op(Fn::IsFinite, x_)));
      return op(Fn::Select, is_zero, real(0), op(Fn::Select, op(Fn::IsNan, careful), plain, careful));
    });
  }

  Value norm() { return mean_square(as_float(x_), false, true); }
  Value spread(bool takes_root) { return mean_square(distances(), true, takes_root); }

 private:
  template <class... Values>
  Value op(Fn fn, Values... operands) {
    return a.apply(fn, std::array{operands...});
  }
  Value integer(int64_t value) { return a.number(Number::of_count(value)); }
  Value real(double value) { return a.number(Number::of_real(value, real_)); }
  Value power_of_two(int exponent) { return real(std::ldexp(1.0, exponent)); }
  Value rounded(Value value) {
    return real_type(value.type) == real_ ? value : op(conversion_to(real_), value);
  }
  Value as_float(Value value) { return is_integer(value.type) ? rounded(value) : value; }
  Value average(Value items) { return op(Fn::Div, a.fold(Fn::Add, items), a.count()); }
  Value integer_fold(Fn fn, Value items) { return a.fold(fn, op(Fn::WrapToInt64, items)); }
  Value is_within(Value size, double least) {
    return op(Fn::And, op(Fn::Ge, size, real(least)), op(Fn::Lt, size, real(HUGE_VAL)));
  }
  // In two steps, since the whole power may not fit.
  Value times_exp2(Value value, Value exponent) {
    const Value half = op(Fn::Floor, op(Fn::Mul, exponent, real(0.5)));
    return op(Fn::Mul, op(Fn::Mul, value, op(Fn::Exp2, half)), op(Fn::Exp2, op(Fn::Sub, exponent, half)));
  }

  // `linear` scales as its items do.
  Value without_overflow(const std::function<Value(Value)>& linear) {
    constexpr int most_count_bits = 44;
    const Value plain = rounded(linear(x_));
    return a.unless(op(Fn::IsFinite, plain), plain, [&] {
      const Value scaled = linear(op(Fn::Mul, x_, power_of_two(-most_count_bits)));
      return rounded(op(Fn::Mul, scaled, power_of_two(most_count_bits)));
    });
  }

  // Floats with the spread of the items. Large integers are measured from the least of them.
  Value distances() {
    if (!is_integer(x_.type) || x_.type < Type::I32 || a.most_items() == 0) return as_float(x_);
    const Value distance = op(Fn::Sub, op(Fn::WrapToInt64, x_), op(Fn::WrapToInt64, a.fold(Fn::Min, x_)));
    return rounded(byte_size(x_.type) < 8
                       ? distance
                       : op(Fn::Add, distance, a.number(Number::of_integer(0, Type::U64))));
  }

  // The second round takes out what rounding the mean left.
  Value deviations(Value items) {
    for (int round = 0; round < 2; ++round) items = op(Fn::Sub, items, rounded(average(items)));
    return items;
  }

  Value squares(Value items) {
    if (!is_complex(items.type)) return op(Fn::Mul, items, items);
    return op(Fn::Add, squares(op(Fn::Real, items)), squares(op(Fn::Imag, items)));
  }

  // The sum of the squares; for a spread, of the deviations and over n-1, where one item gives 0.
  Value mean_square(Value items, bool is_spread, bool takes_root) {
    const auto centred = [&](Value values) { return is_spread ? deviations(values) : values; };
    const auto measure = [&](Value values) {
      const Value total = a.fold(Fn::Add, squares(values));
      if (!is_spread) return total;
      return op(Fn::Div, total,
                op(Fn::Max, op(Fn::Sub, a.count(), integer(1)), op(Fn::Min, a.count(), integer(1))));
    };
    const Value plain = measure(centred(items));
    const Value usual = rounded(takes_root ? op(Fn::Sqrt, plain) : plain);
    if (is_integer(x_.type) && byte_size(x_.type) < 8) return usual;
    const int shift = real_ == Type::F32 ? 90 : 600;
    return a.unless(is_within(plain, std::ldexp(1.0, -shift)), usual, [&] {
      // Large items are scaled before the mean is taken out, and small deviations after.
      const Value is_small = op(Fn::Lt, plain, real(1));
      const Value down = op(Fn::Select, is_small, real(1), power_of_two(-shift));
      const Value up = op(Fn::Select, is_small, power_of_two(shift), real(1));
      const Value back = op(Fn::Select, is_small, power_of_two(-shift), power_of_two(shift));
      const Value scaled = measure(op(Fn::Mul, centred(op(Fn::Mul, items, down)), up));
      return rounded(op(Fn::Mul, takes_root ? op(Fn::Sqrt, scaled) : op(Fn::Mul, scaled, back), back));
    });
  }

  Algebra& a;
  Value x_;
  Type real_;
};

}  // namespace

Value reduce(Algebra& algebra, Reduction reduction, Value items, Type scalar) {
  Reducer reducer(algebra, items, scalar);
  switch (reduction) {
    case Reduction::Sum: return reducer.sum();
    case Reduction::Prod: return reducer.product();
    case Reduction::Mean: return reducer.mean();
    case Reduction::Var: return reducer.spread(false);
    case Reduction::Std: return reducer.spread(true);
    case Reduction::Norm: return reducer.norm();
    case Reduction::Min: return algebra.fold(Fn::Min, items);
    case Reduction::Max: return algebra.fold(Fn::Max, items);
    case Reduction::Any: return algebra.fold(Fn::Or, items);
    case Reduction::All: break;
  }
  return algebra.fold(Fn::And, items);
}

Type reduction_type(Reduction reduction, Type element, Type scalar) {
  switch (reduction) {
    case Reduction::Sum:
    case Reduction::Prod: return is_integer(element) ? Type::I64 : element;
    case Reduction::Mean: return is_integer(element) ? scalar : element;
    case Reduction::Min:
    case Reduction::Max: return element;
    case Reduction::Any:
    case Reduction::All: return Type::Bool;
    default: return is_integer(element) ? scalar : real_type(element);
  }
}

Number fold_start(Fn fn, Type type) {
  if (fn == Fn::And || fn == Fn::Or) return Number::of_integer(fn == Fn::And, Type::Bool);
  if (fn == Fn::Add || fn == Fn::Mul) return convert(Number::of_integer(fn == Fn::Mul), type);
  if (type == Type::Bool) return Number::of_integer(fn == Fn::Min, type);
  // NaN gives way to every number, and remains only where there is none.
  return convert(Number::of_real(is_float(type)  ? NAN
                                 : fn == Fn::Min ? HUGE_VAL
                                                 : -HUGE_VAL,
                                 Type::F64),
                 type);
}

}  // namespace qc::lower
