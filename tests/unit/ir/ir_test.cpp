#include <gmock/gmock.h>

#include <cmath>

#include "compiler/ir/rewriter.h"
#include "compiler/support/error.h"
#include "tests/unit/expect_pass.h"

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

// The body starts in line 3.
Kernel with_body(const std::string& body) {
  return parse("kernel k grid [8] {\nglobal @y: f32[8]\n" + body + "\n}");
}

TEST(Print, ShowsTheInterfaceRegionsAndModes) {
  EXPECT_EQ(print(window_sum()), R"(kernel window grid [8] {
  global @x: f32[8] read
  global @y: f32[8] written
  %pos.0:i32 = position 0
  %1:f32 = for 0, 2, 0.0 { |%2:i32, %3:f32|
    %4:i32 = add %pos.0, %2
    %5:f32 = load @x[%4] 'mirror
    %6:f32 = add %3, %5
    yield %6
  }
  store @y[%pos.0], %1
}
)");
}

constexpr const char* everything = R"(kernel "2 words" grid [3*$n.0, 8] block [1, 4] ordered wide {
  param $n.0: i32 in 1..100
  param $n.1: f64
  param $2: i64 in -5..5
  global @"a[0]": u8[$n.0, 4] read written
  shared @tile: f32[4] read written zeroed
  private @spare: i64[1] unused
  output ^most: f32 by max
  site 0: bounds "a" buffer=@"a[0]" rank=1 extents=[2*$n.0]
  site 1: doubt "\22\5c\0a // ", "é" types=[bool]
  %thread.0:i32 in 0..31 = local_id 1
  %1:i32 = load @"a[0]"[%thread.0, 0:i64] 'checked inside=0b10 site=0 unstated
  %2:f32x4 = load @tile[0], true:boolx4 stride=3 nearby masked
  %3:f32 in -0.5..inf or nan = update @tile[1], 2.0 by min 'safe flat nonatomic
  modify @tile[2] { |%4:f32|
    yield %3
  }
  %5:f32, %6:f32 = load_run @tile[0]
  store_run @tile[0], %6, %5
  %7:f32 = fold %5 by max
  %8:i32 = while 0 { |%9:i32 in 0..1|
    yield false, 1
  }
  lanes 3 width=4 { |%10:i32|
    reduce ^most, %7
  }
  if true {
  } else {
    fault 0:i64, true site=1
  }
}
)";

TEST(Text, ReadsBackEveryKindOfField) { EXPECT_EQ(print(parse(everything)), everything); }

TEST(Text, PutsEachFieldInItsPlace) {
  const Kernel kernel = parse(everything);
  EXPECT_EQ(kernel.name, "2 words");
  EXPECT_EQ(kernel.grid, (std::vector<Size>{{3, 0}, {8}}));
  EXPECT_EQ(kernel.params[1].name, "n");
  EXPECT_EQ(kernel.params[2].name, "");
  EXPECT_EQ(kernel.sites[1].pieces, (std::vector<std::string>{"\"\\\n // ", "é"}));
  const auto& insts = kernel.body.insts;
  EXPECT_EQ(insts[1]->access,
            (Access{.mode = Boundary::Checked, .mode_is_stated = false, .inside = 2, .site = 0}));
  EXPECT_EQ(insts[2]->access, (Access{.flat = true, .stride = 3, .nearby = true, .masked = true}));
  EXPECT_EQ(insts[3]->access, (Access{.flat = true, .mode = Boundary::Safe, .atomic = false}));
  EXPECT_EQ(kernel.range(insts[3]->result()), Interval::of_reals(-0.5, HUGE_VAL, true));
  EXPECT_EQ(insts[7]->combine, Op::Max);
}

TEST(Text, KeepsEveryBitOfAConstant) {
  const Value nan_with_payload{Type::F64, 1, Value::constant_id, 0x7ff0000000000123};
  const Values constants{real(-0.0, Type::F32),
                         real(0.1, Type::F32),
                         real(0.1, Type::F64),
                         real(1e-45, Type::F32),
                         real(5e-324, Type::F64),
                         real(1e20, Type::F32),
                         real(16777216, Type::F32),
                         real(-HUGE_VAL, Type::F32),
                         real(NAN, Type::F32),
                         real(-NAN, Type::F32),
                         nan_with_payload,
                         integer(INT32_MIN),
                         integer(UINT32_MAX, Type::U32),
                         integer(INT64_MIN, Type::I64),
                         integer(-1, Type::U64),
                         boolean(false),
                         {Type::I32, 16, Value::constant_id, 7}};
  Builder b({.sites = {{}}});
  b.effect(Op::Print, 0, constants);
  EXPECT_EQ(parse(print(b.finish())).body.insts[0]->operands, constants);
}

TEST(Text, WorksOutTypesRangesAndUsesAsTheBuilderDoes) {
  const char* text = R"(kernel k grid [$n] {
    param $n: i32 in 1..100
    global @x: u8[$n]  // Only read.
    global @y: i32[$n]

    %i = position 0
    %total = for 0, 2, 0 { |%k, %sum|
      %at = add %i, %k
      %pixel = load @x[%at] 'safe
      %next = add %sum, %pixel
      yield %next
    }
    store @y[%i], %total
  })";
  const Kernel kernel = parse(text);
  const Inst& loop = *kernel.body.insts[1];
  EXPECT_EQ(kernel.range(loop.regions[0].insts[0]->result()), (Interval{0, 101}));
  EXPECT_EQ(kernel.range(loop.result()), (Interval{0, 765}));
  EXPECT_THAT(print(kernel), HasSubstr("@x: u8[$n] read\n  global @y: i32[$n] written\n"));
  expect_pass(clone, text, text);
}

TEST(Text, NamesTheLineOfAMistake) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"\n%a = plus 1, 2", "line 4: there is no operation `plus`"},
      {"%a = add 1", "line 3: the number of operands of `add` is 2"},
      {"%a = convert 1", "line 3: `%a` needs a type"},
      {"%a:f33 = convert 1", "line 3: expected a type, not `f33 = convert 1`"},
      {"%a = neg 1\n%a = neg 2", "line 4: `%a` is defined twice"},
      {"for 0, 1 { |%k|\n}\n%a = neg %k", "line 5: `%k` is not in scope"},
      {"store @z[0], 1.0", "line 3: `@z` is not declared"},
      {"global @y: f32[1]", "line 3: `@y` is declared twice"},
      {"store @y[0], 1.0 'wrapped", "line 3: expected a boundary mode, not `wrapped`"},
      {"store @y[0], 1.0 quickly", "line 3: expected the end of the line, not `quickly`"},
      {"store @y[4294967296], 1.0", "line 3: `4294967296` is not a number of type i32"},
      {"%a in 0 = neg 1", "line 3: `0` is not a range"},
      {"if true {", "line 4: expected `}`, not the end of the text"},
      {"}\nbarrier", "line 4: expected the end of the text, not `barrier`"},
  };
  for (const auto& mistake : mistakes)
    EXPECT_THAT([&] { with_body(mistake.first); }, ThrowsMessage<Error>(testing::StrEq(mistake.second)));
}

TEST(Text, IsRefusedCleanlyWhereverItIsCutOrLacksACharacter) {
  const std::string text = everything;
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    EXPECT_THROW(parse(text.substr(0, i)), Error) << i;
    try {
      verify_with_text(parse(text.substr(0, i) + text.substr(i + 1)));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("line "));
    } catch (const std::logic_error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("invalid IR"));
    }
  }
}

void expect_invalid(const std::function<void()>& check, const char* reason) {
  EXPECT_THAT(check, ThrowsMessage<std::logic_error>(HasSubstr(reason)));
}

TEST(Verify, AcceptsWhatTheBuilderMakes) { EXPECT_NO_THROW(verify(window_sum())); }

TEST(Verify, RejectsAValueUsedOutsideItsLoop) {
  const Kernel kernel = window_sum();
  kernel.body.insts[2]->operands[1] = kernel.body.insts[1]->regions[0].yields[0];
  expect_invalid([&] { verify(kernel); }, "used out of scope");
  expect_invalid([&] { verify(kernel); }, "store @y[%pos.0], %6  // <- here");
}

TEST(Verify, RejectsAUseBeforeTheDefinition) {
  Kernel kernel = window_sum();
  std::swap(kernel.body.insts[1], kernel.body.insts[2]);
  expect_invalid([&] { verify(kernel); }, "used out of scope");
}

TEST(Verify, RejectsTypesAndCountsThatDisagree) {
  const std::pair<const char*, const char*> faults[] = {
      {"store @y[0], 1", "store, from line 3: a value's type is not that of the elements"},
      {"store_run @y[0], 1.0, 2.0, 3.0", "a run has 2 or 4 elements"},
      {"%a:f32 = for 0, 1, 0 { |%k, %v:f32|\nyield %v\n}", "the carried values disagree"},
      {"%a = if true {\nyield 1\n}", "the branches do not yield the results"},
      {"%a = add 1, 2.0", "the operands differ in type or lanes"},
      {"%a = position 1", "the grid has no such dimension"},
      {"store @y[0], 1.0 'checked", "it has no site"},
  };
  for (const auto& fault : faults) expect_invalid([&] { with_body(fault.first); }, fault.second);
}

}  // namespace
}  // namespace qc::ir
