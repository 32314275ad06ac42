#include "runtime/interp/numbers.h"

#include <gtest/gtest.h>

#include <random>

#include "compiler/lower/arithmetic.h"
#include "compiler/support/error.h"
#include "compiler/support/primitives.h"

namespace qc::interp {
namespace {

std::vector<Number> samples() {
  std::vector<Number> all;
  for (int type = 0; type <= static_cast<int>(Type::F64); ++type) {
    for (double value : {0.0, -0.0, 1.0, 2.0, -2.5, 0.1, 31.0, 32.0, -7.0, 16777217.0, 0x1p31, -0x1p31, 1e19,
                         HUGE_VAL, std::nan("")}) {
      all.push_back(lower::convert(Number::of_real(value, Type::F64), static_cast<Type>(type)));
    }
  }
  return all;
}

bool same(const Number& a, const Number& b) {
  const bool are_nan = !is_integer(a.type) && std::isnan(a.real) && std::isnan(b.real);
  return a.type == b.type && (are_nan || a.integer == b.integer);
}

void expect_same(Fn fn, std::span<const Number> arguments, Type scalar) {
  const Number fast = evaluate(fn, arguments, scalar);
  const Number defined = lower::evaluate(fn, arguments, scalar);
  if (same(fast, defined)) return;
  ADD_FAILURE() << "function " << static_cast<int>(fn) << " of " << type_name(arguments.front().type) << " "
                << arguments.front().text() << " and " << type_name(arguments.back().type) << " "
                << arguments.back().text() << " gives " << fast.text() << ", not " << defined.text();
}

TEST(Shortcuts, FunctionsOfOneNumberAgreeWithTheDefinition) {
  std::vector functions{Fn::Neg, Fn::Not};
  for (const Primitive& row : primitives()) {
    if (row.as<Fn>() && row.min_arguments == 1) functions.push_back(*row.as<Fn>());
  }
  for (Fn fn : functions) {
    for (const Number& x : samples()) {
      for (Type scalar : {Type::F32, Type::F64}) expect_same(fn, std::array{x}, scalar);
    }
  }
}

TEST(Shortcuts, FunctionsOfTwoNumbersAgreeWithTheDefinition) {
  std::vector functions{Fn::Add, Fn::Sub, Fn::Mul, Fn::Div, Fn::Eq,  Fn::Ne,
                        Fn::Lt,  Fn::Le,  Fn::Gt,  Fn::Ge,  Fn::And, Fn::Or};
  functions.insert(functions.end(),
                   {Fn::IndexOfQuotient, Fn::FloorOfQuotient, Fn::CeilOfQuotient, Fn::IntOfQuotient});
  for (const Primitive& row : primitives()) {
    if (row.as<Fn>() && row.min_arguments == 2) functions.push_back(*row.as<Fn>());
  }
  const std::vector<Number> numbers = samples();
  for (Fn fn : functions) {
    for (const Number& a : numbers) {
      for (const Number& b : numbers) {
        for (Type scalar : {Type::F32, Type::F64}) expect_same(fn, std::array{a, b}, scalar);
      }
      if (HasFailure()) return;
    }
  }
}

int64_t length_by_doubles(double first, double step, double last) {
  const double slack = std::max(std::abs(first), std::abs(last)) * 0x1p-22 / std::abs(step);
  const double steps = std::floor((last - first) / step + std::fmin(slack, 0.25));
  return step != 0 && steps >= 0 ? static_cast<int64_t>(std::min(steps, 0x1p62)) + 1 : 0;
}

void expect_length(float first, float step, float last) {
  const auto single = [](float real) { return Number::of_real(real, Type::F32); };
  EXPECT_EQ(lower::range_length(single(first), single(step), single(last)),
            length_by_doubles(first, step, last))
      << fmt::format("{:a}..{:a}..{:a}", first, step, last);
}

TEST(Ranges, OfSinglesAreAsLongAsDoublesSayWithinRoundingsOfAnItem) {
  std::mt19937 random(1);
  const auto any = [&] {
    const double digits = static_cast<int>(random() % 2001) - 1000;
    return static_cast<float>(digits * std::pow(random() % 2 ? 10 : 2, static_cast<int>(random() % 7) - 5));
  };
  for (int round = 0; round < 30'000 && !HasFailure(); ++round) {
    const float first = round % 3 ? any() : 0;
    const float step = any();
    auto last = static_cast<float>(first + static_cast<double>(step) *
                                               static_cast<double>(random() % (1 << round % 22)));
    for (int ulps = 0; ulps < 12; ++ulps, last = std::nextafter(last, -step * INFINITY))
      expect_length(first, step, last);
    expect_length(first, step, any());
  }
}

TEST(Ranges, OfSinglesAreAsLongAsDoublesSayAtTheExtremes) {
  for (const float first : {0.F, 1e-30F, -1.F, -3e38F, 3e38F, -INFINITY, NAN}) {
    for (const float step : {0.F, 1.F, -1.F, 0.5F, 1e38F, -1e38F, NAN}) {
      for (const float last : {0.F, 1.F, 1e10F, 3e38F, -3e38F, INFINITY, NAN})
        expect_length(first, step, last);
    }
  }
}

TEST(Shortcuts, ConversionsAgreeWithTheDefinition) {
  for (const Number& x : samples()) {
    for (int type = 0; type <= static_cast<int>(Type::C64); ++type) {
      EXPECT_TRUE(same(convert(x, static_cast<Type>(type)), lower::convert(x, static_cast<Type>(type))))
          << x.text() << " to " << type_name(static_cast<Type>(type));
    }
  }
}

}  // namespace
}  // namespace qc::interp
