#include "compiler/analysis/bands.h"

#include <gtest/gtest.h>

#include <random>

#include "compiler/analysis/known.h"
#include "compiler/ir/builder.h"

namespace qc::analysis {
namespace {

using namespace ir;

constexpr int last = 60;

class BandsTest : public testing::Test {
 protected:
  Band band_of(Value value) {
    Bounds bounds(b.kernel());
    return Bands(bounds, 0, last)(value);
  }

  Value random_int(int depth) {
    const int64_t constant = std::array<int64_t, 8>{-7, -2, 1, 2, 3, 5, 40, 1 << 29}[random() % 8];
    if (depth == 0) return random() % 3 == 0 ? integer(constant) : position;
    const Value a = random_int(depth - 1);
    const Value other = random_int(depth - 1);
    const Value scaled = b.mul(b.convert(a, Type::F32), real(0.1 * static_cast<double>(constant), Type::F32));
    const auto any_of = [&](std::initializer_list<Op> ops) { return ops.begin()[random() % ops.size()]; };
    switch (random() % 7) {
      case 0: return b.op(any_of({Op::Add, Op::Sub, Op::Min, Op::Max}), a, other);
      case 1: return b.op(any_of({Op::Add, Op::Mul, Op::Div, Op::Rem}), a, integer(constant));
      case 2: return b.op(any_of({Op::Shl, Op::Shr}), a, integer(constant & 3));
      case 3: return b.op(any_of({Op::Neg, Op::Abs}), a);
      case 4: return b.select(b.op(Op::Lt, random_int(depth - 1), integer(constant)), a, other);
      case 5: return b.convert(b.op(any_of({Op::Floor, Op::Ceil, Op::Round}), scaled), Type::I32);
      default: return b.convert(b.add(scaled, b.convert(other, Type::F32)), Type::I32);
    }
  }

  Builder b{{.grid = {{last + 1}}}};
  Value position = b.leaf(Op::Position, 0);
  std::mt19937 random{1};
};

TEST_F(BandsTest, AHalfMovesHalfAsFast) {
  EXPECT_EQ(band_of(b.add(b.op(Op::Div, position, integer(2)), -1)), (Band{0.5, -1.5, -1}));
}

TEST_F(BandsTest, AClampOrAMirrorStaysNearThePosition) {
  EXPECT_EQ(band_of(b.op(Op::Min, b.add(position, 3), integer(last))), (Band{1, 0, 3}));
  EXPECT_EQ(band_of(b.op(Op::Abs, b.add(position, -2))), (Band{1, -2, 2}));
}

TEST_F(BandsTest, RandomIndicesLieInTheirBands) {
  for (int trial = 0; trial < 3000; ++trial) {
    const Value value = random_int(1 + trial % 3);
    const Band band = band_of(value);
    for (int coordinate = 0; coordinate <= last; coordinate += 1 + trial % 5) {
      KnownValues known(b.kernel(), {});
      known.set(position, Number::of_integer(coordinate));
      const int64_t actual = known(value).value_or(Number{}).integer;
      ASSERT_TRUE((Interval{actual, actual}).within(band.over({coordinate, coordinate}))) << trial;
    }
  }
}

}  // namespace
}  // namespace qc::analysis
