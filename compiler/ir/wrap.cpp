#include "compiler/ir/wrap.h"

namespace qc::ir {
namespace {

// Works in unsigned, where twice any extent fits.
class Wrapper {
 public:
  Wrapper(Builder& builder, Boundary mode, Value index, Value extent)
      : b(builder),
        mode_(mode),
        signed_(index.type),
        unsigned_(index.type == Type::I32 ? Type::U32 : Type::U64) {
    is_negative_ = b.op(Op::Lt, index, zero(signed_));
    // Each mode is symmetric about a point at or before 0, so a negative index has a positive twin.
    const Value twin = mode == Boundary::Mirror ? b.op(Op::Neg, index) : b.op(Op::Not, index);
    distance_ = b.convert(b.select(is_negative_, twin, index), unsigned_);
    extent_ = b.convert(extent, unsigned_);
  }

  Value emit(bool always_divides) {
    const Value one = integer(1, unsigned_);
    const Value last = b.sub(extent_, one);
    const Value turn = b.add(last, mode_ == Boundary::Mirror ? last : extent_);
    const Value period = mode_ == Boundary::Circular ? extent_
                         : mode_ == Boundary::Mirror ? b.op(Op::Max, turn, one)
                                                     : b.add(turn, one);
    const Value phase = always_divides ? b.op(Op::Rem, distance_, period) : modulo(period);
    const Value wrapped = mode_ == Boundary::Circular ? b.select(is_negative_, b.sub(last, phase), phase)
                                                      : b.op(Op::Min, phase, b.sub(turn, phase));
    return b.convert(wrapped, signed_);
  }

 private:
  // Most indices are within two periods, and need no division.
  Value modulo(Value period) {
    const Value reduced = b.op(Op::Min, distance_, b.sub(distance_, period));
    return b.branch(
        b.op(Op::AllAgree, b.op(Op::Lt, reduced, period)), [&] { return Values{reduced}; },
        [&] { return Values{b.op(Op::Rem, distance_, period)}; })[0];
  }

  Builder& b;
  Boundary mode_;
  Type signed_;
  Type unsigned_;
  Value is_negative_;
  Value distance_;
  Value extent_;
};

}  // namespace

Value wrap(Builder& b, Boundary mode, Value index, Value extent, bool always_divides) {
  if (extent.is(1)) return zero(index.type);
  if (mode == Boundary::Clamped)
    return b.op(Op::Max, b.op(Op::Min, index, b.add(extent, -1)), zero(index.type));
  return Wrapper(b, mode, index, extent).emit(always_divides);
}

}  // namespace qc::ir
