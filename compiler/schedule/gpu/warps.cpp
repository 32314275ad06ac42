#include "compiler/schedule/gpu/warps.h"

#include "compiler/ir/neutral.h"
#include "compiler/schedule/gpu/plan.h"

namespace qc::gpu {
namespace {

using namespace ir;

Value bits(int64_t value) { return integer(value, Type::U32); }

}  // namespace

WarpPart::WarpPart(Builder& builder, Value thread, int width)
    : b(builder),
      width_(width),
      place_(b.op(Op::And, thread, integer(warp_threads - 1))),
      lane_(b.name(b.op(Op::And, thread, integer(width - 1)), "lane")),
      members_(
          b.name(b.op(Op::Shl, bits((int64_t{1} << width) - 1), b.convert(b.sub(place_, lane_), Type::U32)),
                 "members")) {}

Value WarpPart::from(Value place, Value value) {
  const auto word = [&](Value own) {
    return b.append({.op = Op::Shuffle, .operands = {members_, own, place}}, {own})[0];
  };
  if (byte_size(value.type) == 4) return b.bitcast(word(b.bitcast(value, Type::U32)), value.type);
  const Value whole = b.bitcast(value, Type::U64);
  const Value half = integer(32, Type::U64);
  const Value low = b.convert(word(b.convert(whole, Type::U32)), Type::U64);
  const Value high = b.convert(word(b.convert(b.op(Op::Shr, whole, half), Type::U32)), Type::U64);
  return b.bitcast(b.op(Op::Or, b.op(Op::Shl, high, half), low), value.type);
}

// Threads swap totals with a partner 1, 2, 4 and more places away. The later of the two also adds the
// partner's total to what lies before it.
Scanned WarpPart::scan(Op combine, Value value) {
  Scanned own{constant(neutral(combine, value.type)), value};
  for (int distance = 1; distance < width_; distance *= 2) {
    const Value other = from(b.op(Op::Xor, place_, integer(distance)), own.total);
    const Value is_later = b.op(Op::Ne, b.op(Op::And, lane_, integer(distance)), integer(0));
    own = {b.select(is_later, b.op(combine, other, own.before), own.before), b.op(combine, own.total, other)};
  }
  return own;
}

Scanned WarpPart::count(Value condition) {
  const auto among = [&](Value threads) {
    return b.append({.op = Op::Tally, .operands = {members_, condition, threads}}, {integer(0)})[0];
  };
  const Value earlier = b.sub(b.op(Op::Shl, bits(1), b.convert(place_, Type::U32)), bits(1));
  return {among(b.both(earlier, members_)), among(members_)};
}

void WarpPart::barrier() { b.effect(Op::Barrier, 0, {members_}); }

}  // namespace qc::gpu
