#include <gmock/gmock.h>

#include "compiler/ir/builder.h"

namespace qc::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// y[pos] = the sum of x[pos+k] for k = 0..2
Kernel window_sum() {
  Builder b({.name = "window", .buffers = {{"x", Type::F32, {{8}}}, {"y", Type::F32, {{8}}}}, .grid = {{8}}});
  const Value pos = b.name(b.leaf(Op::Position, 0), "pos");
  const Values total = b.loop(integer(0), integer(2), {real(0, Type::F32)}, [&](Value k, const Values& sum) {
    return Values{b.add(sum[0], b.load(0, {b.add(pos, k)}, {.mode = Boundary::Mirror}))};
  });
  b.store(1, {pos}, total[0]);
  return b.finish();
}

void expect_invalid(const Kernel& kernel, const char* reason) {
  EXPECT_THAT([&] { verify(kernel); }, ThrowsMessage<std::logic_error>(HasSubstr(reason)));
}

TEST(Print, ShowsTheInterfaceRegionsAndModes) {
  EXPECT_EQ(print(window_sum()), R"(kernel window grid [8] {
  global @x.0: f32[8] read
  global @y.1: f32[8] written
  %pos.0:i32 = position 0
  %6:f32 = for 0, 2, 0.0 { |%1:i32, %2:f32|
    %3:i32 = add %pos.0, %1
    %4:f32 = load @x.0[%3] 'mirror
    %5:f32 = add %2, %4
    yield %5
  }
  store @y.1[%pos.0], %6
}
)");
}

TEST(Verify, AcceptsWhatTheBuilderMakes) { EXPECT_NO_THROW(verify(window_sum())); }

TEST(Verify, RejectsAValueUsedOutsideItsLoop) {
  const Kernel kernel = window_sum();
  kernel.body.insts[2]->operands[1] = kernel.body.insts[1]->regions[0].yields[0];
  expect_invalid(kernel, "%5 is used out of scope");
}

TEST(Verify, RejectsAUseBeforeTheDefinition) {
  Kernel kernel = window_sum();
  std::swap(kernel.body.insts[1], kernel.body.insts[2]);
  expect_invalid(kernel, "%6 is used out of scope");
}

TEST(Verify, RejectsTypesThatDisagree) {
  const Kernel stores_int = window_sum();
  stores_int.body.insts[2]->operands[1] = integer(1);
  expect_invalid(stores_int, "not that of the elements");

  const Kernel carries_int = window_sum();
  carries_int.body.insts[1]->operands[2] = integer(0);
  expect_invalid(carries_int, "carried values disagree");
}

}  // namespace
}  // namespace qc::ir
