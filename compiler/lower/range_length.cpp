// A range of floats has floor((last - first + slack) / step) + 1 items. The slack is a few roundings of the
// larger end, but at most a quarter of a step.
//
// A quotient of float32s is too coarse for that, and many GPUs have no doubles. So the distance is taken as a
// float and what its rounding lost, and a guess at the quotient is corrected by the exact remainder. That is
// Dekker's product: halves of 12 bits multiply without rounding, whether or not a device fuses the additions.
#include "compiler/lower/range_length.h"

#include <algorithm>
#include <limits>

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

Value last_of_ints(ir::Builder& b, Value start, Value stride, Value end) {
  const Value descends = b.op(Op::Lt, stride, ir::zero(Type::I64));
  const Value moves_away = b.op(Op::Or, b.op(Op::Eq, stride, ir::zero(Type::I64)),
                                b.select(descends, b.op(Op::Lt, start, end), b.op(Op::Lt, end, start)));
  // infer/loop_count.cpp reads this form.
  return b.add(b.select(moves_away, ir::zero(Type::I64), b.add(b.op(Op::Div, b.sub(end, start), stride), 1)),
               -1);
}

Value larger_magnitude(ir::Builder& b, Value x, Value y) {
  return b.op(Op::Max, b.op(Op::Abs, x), b.op(Op::Abs, y));
}

Value last_of_doubles(ir::Builder& b, Value start, Value stride, Value end, double rounding) {
  const auto real = [](double number) { return ir::real(number, Type::F64); };
  const Value slack =
      b.op(Op::Div, b.mul(larger_magnitude(b, start, end), real(rounding)), b.op(Op::Abs, stride));
  const Value steps =
      b.op(Op::Floor, b.add(b.op(Op::Div, b.sub(end, start), stride), b.op(Op::Min, slack, real(0.25))));
  return b.select(b.both(b.op(Op::Ne, stride, real(0)), b.op(Op::Le, real(0), steps)),
                  b.convert(b.op(Op::Min, steps, real(0x1p62)), Type::I64), ir::integer(-1, Type::I64));
}

constexpr double single_rounding = 0x1p-22;

Value single(double number) { return ir::real(number, Type::F32); }

// x - y * z, exactly if x is about y * z.
Value remainder(ir::Builder& b, Value x, Value y, Value z) {
  const auto halves = [&](Value whole) {
    const Value high = b.bitcast(b.op(Op::And, b.bitcast(whole, Type::I32), ir::integer(-4096)), Type::F32);
    return std::array{high, b.sub(whole, high)};
  };
  for (const Value of_y : halves(y)) {
    for (const Value of_z : halves(z)) {
      if (!of_z.is_constant() || of_z.number().real != 0) x = b.sub(x, b.mul(of_y, of_z));
    }
  }
  return x;
}

Value last_of_singles(ir::Builder& b, Value start, Value step, Value end, Type type) {
  // Upwards, and scaled so that the distance does not overflow.
  const Value scale =
      b.select(b.op(Op::Lt, larger_magnitude(b, start, end), single(0x1p125)), single(1), single(0.25));
  const Value factor = b.select(b.op(Op::Lt, step, single(0)), b.op(Op::Neg, scale), scale);
  start = b.mul(start, factor);
  end = b.mul(end, factor);
  const Value stride = b.op(Op::Min, b.mul(step, factor), single(std::numeric_limits<float>::max()));

  const Value distance = b.sub(end, start);
  const Value end_part = b.add(distance, start);
  const Value lost = b.add(b.sub(end, end_part), b.sub(b.sub(end_part, distance), start));
  const Value slack = b.op(Op::Min, b.mul(larger_magnitude(b, start, end), single(single_rounding)),
                           b.mul(stride, single(0.25)));
  const Value guess = b.op(Op::Floor, b.add(b.op(Op::Div, distance, stride), single(0.5)));
  const Value rest = b.add(b.add(remainder(b, distance, guess, stride), slack), lost);
  // The guess is off by no more than this. Saying so bounds the counter, which proofs about indices need.
  const Value most = b.add(b.op(Op::Floor, b.mul(guess, single(0x1p-20))), single(1));
  // A tiny negative quotient would round to 0.
  const Value upper = b.select(b.op(Op::Lt, rest, single(0)), single(-1), most);
  const Value more =
      b.op(Op::Min, b.op(Op::Max, b.op(Op::Floor, b.op(Op::Div, rest, stride)), b.op(Op::Neg, most)), upper);

  const bool is_narrow = type == Type::I32;
  const Value is_endless = b.op(Op::Le, single(is_narrow ? 0x1p31 - 4096 : 0x1p62), guess);
  const Value number = b.select(is_endless, ir::integer(is_narrow ? INT32_MAX : int64_t{1} << 62, type),
                                b.add(b.convert(guess, type), b.convert(more, type)));
  const Value has_items =
      b.both(b.op(Op::Lt, single(0), b.op(Op::Abs, step)), b.op(Op::Le, single(0), guess));
  return b.select(has_items, number, ir::integer(-1, type));
}

bool is_exact_as_single(ir::Builder& b, const Element& number) {
  constexpr int64_t most = 1 << 24;
  return is_integer(number.type) ? b.kernel().range(number.real).within(-most, most)
                                 : number.type == Type::F32;
}

}  // namespace

Value last_item_number(ir::Builder& b, Element first, Element step, Element last, Type type) {
  if (first.is_mixed()) {
    return b.select(first.is_wide, last_item_number(b, first.as_wide(), step.as_wide(), last.as_wide(), type),
                    last_item_number(b, first.as_narrow(), step.as_narrow(), last.as_narrow(), type));
  }
  const Type common = common_type(common_type(first.type, step.type), last.type);
  const bool has_singles =
      common == Type::F32 && std::ranges::all_of(std::array{first, step, last}, [&](const Element& number) {
        return is_exact_as_single(b, number);
      });
  const Type computed = has_singles ? Type::F32 : is_integer(common) ? Type::I64 : Type::F64;
  const Value start = convert(b, first, computed).real;
  const Value stride = convert(b, step, computed).real;
  const Value end = convert(b, last, computed).real;
  if (has_singles) return last_of_singles(b, start, stride, end, type);
  const Value number = is_integer(common) ? last_of_ints(b, start, stride, end)
                                          : last_of_doubles(b, start, stride, end,
                                                            common == Type::F32 ? single_rounding : 0x1p-51);
  return convert(b, Element::of(number), type).real;
}

}  // namespace qc::lower
