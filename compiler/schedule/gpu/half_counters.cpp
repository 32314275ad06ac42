// Word i counts bin i in its low half, and a bin from the second half of the range in its high one. An atomic
// addition gives the old word, so the one thread that wraps a half knows it, and passes 65,536 on. A low half
// that wraps also carries 1 into the high one, which the thread takes back. Either of those two steps may
// wrap the high half in turn, and the thread sees that too. So the counts are exact in any order.
#include "compiler/schedule/gpu/half_counters.h"

#include "compiler/schedule/gpu/group.h"

namespace qc::gpu {
namespace {

using ir::Op;
using ir::Value;

constexpr int half_bits = 16;
constexpr int64_t half_range = 1 << half_bits;

Value word_of(int64_t bits) { return ir::integer(bits, Type::U32); }
Value low_half(ir::Builder& b, Value word) { return b.op(Op::And, word, word_of(half_range - 1)); }
Value high_half(ir::Builder& b, Value word) { return b.op(Op::Shr, word, word_of(half_bits)); }

}  // namespace

HalfCounters::HalfCounters(ir::Builder& builder, int histogram, int64_t bins, int threads)
    : b(builder),
      histogram_(histogram),
      length_(bins / 2),
      threads_(threads),
      words_(b.add_buffer(
          {b.kernel().buffers[histogram].name + "_halves", Type::U32, {{length_}}, ir::Space::Shared})) {
  share_out(b, threads_, ir::integer(length_), [&](Value word) { b.store(words_, {word}, word_of(0)); });
}

Value HalfCounters::can_add(Value bin, Value count) const {
  return b.both(b.op(Op::Lt, b.convert(bin, Type::U32), word_of(2 * length_)),
                b.op(Op::Lt, count, word_of(half_range)));
}

Value HalfCounters::add_to_word(Value word, Value amount) const {
  return b.append(
      {.op = Op::Update, .operands = {word, amount}, .index = words_, .access = ir::Builder::flat},
      {amount})[0];
}

void HalfCounters::pass_on(Value bin, Value count) const {
  count = b.convert(count, Type::I32);
  b.when(b.op(Op::Ne, count, ir::integer(0)), [&] {
    b.update(histogram_, {bin}, Op::Add, b.convert(count, b.kernel().buffers[histogram_].type));
  });
}

void HalfCounters::add(Value bin, Value count) const {
  const Value word = b.op(Op::And, bin, ir::integer(length_ - 1));
  const Value is_low = b.op(Op::Lt, bin, ir::integer(length_));
  const Value shift = b.select(is_low, word_of(0), word_of(half_bits));
  const Value old = add_to_word(word, b.op(Op::Shl, count, shift));
  const Value total = b.add(low_half(b, b.op(Op::Shr, old, shift)), count);
  b.when(b.op(Op::Le, word_of(half_range), total), [&] {
    pass_on(bin, word_of(half_range));
    b.when(is_low, [&] {
      const auto range_if_high_is = [&](Value whole, int64_t half) {
        return b.select(b.op(Op::Eq, high_half(b, whole), word_of(half)), ir::integer(half_range),
                        ir::integer(0));
      };
      const Value carried = add_to_word(word, word_of(-half_range));
      pass_on(b.add(word, length_),
              b.sub(range_if_high_is(old, half_range - 1), range_if_high_is(carried, 0)));
    });
  });
}

void HalfCounters::merge() const {
  share_out(b, threads_, ir::integer(length_), [&](Value word) {
    const Value counts = b.load(words_, {word});
    pass_on(word, low_half(b, counts));
    pass_on(b.add(word, length_), high_half(b, counts));
  });
}

}  // namespace qc::gpu
