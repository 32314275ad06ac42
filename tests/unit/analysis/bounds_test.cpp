// A fuzzer for the bounds library. It builds random expressions of two positions, two parameters and a loop's
// counter, computes each at points of a random box from the definitions of the operations, and holds the
// builder, Bounds and CornerBounds to those values. QC_BOUNDS_SEEDS sets how many kernels it tries.
#include "compiler/analysis/bounds.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

#include "compiler/analysis/corners.h"
#include "compiler/analysis/known.h"

namespace qc::analysis {
namespace {

using namespace ir;

constexpr int leaf_count = 5;  // Two parameters, two positions and the counter.
constexpr int64_t int_max = std::numeric_limits<int32_t>::max();
using Point = std::array<int64_t, leaf_count>;

bool holds(const Interval& range, const Number& number) {
  if (is_float(number.type) && std::isnan(number.real)) return range.may_be_nan;
  return Interval::of(number).within(range);
}

class Trial {
 public:
  explicit Trial(int seed) : random_(seed), b(random_interface()) {
    for (int i = 0; i < 4; ++i) {
      const Value leaf = b.leaf(i < 2 ? Op::Param : Op::Position, i % 2);
      const Interval all = b.kernel().range(leaf);
      const int64_t low = std::clamp(some_int(), all.low, all.high);
      box_.at(i) = {low, i < 2 ? low : std::min(all.high, low + pick({0, 1, 5, 300}))};
      nodes_.push_back({Op::Param, leaf});
    }
    box_[4] = {-3, pick({-2, 3, 40})};
    b.loop(integer(box_[4].low), integer(box_[4].high), [&](Value counter) {
      nodes_.push_back({Op::Param, counter});
      for (int i = 0; i < 40; ++i) grow();
    });
  }

  void check() {
    Bounds bounds(b.kernel(), [&](Value value) -> std::optional<Interval> {
      for (int i = 0; i < 4; ++i) {
        if (value == nodes_[i].value) return box_.at(i);
      }
      return std::nullopt;
    });
    CornerBounds corners(b.kernel());
    for (int round = 0; round < 6; ++round) {
      Point point{};
      for (int i = 0; i < leaf_count; ++i)
        point.at(i) = pick({box_.at(i).low, box_.at(i).high, (box_.at(i).low + box_.at(i).high) / 2});
      const std::vector<Number> numbers = by_definition(point);
      if (numbers.empty()) continue;
      KnownValues built(b.kernel(), {});
      for (int i = 0; i < leaf_count; ++i) built.set(nodes_[i].value, numbers[i]);
      for (size_t i = 0; i < nodes_.size() && !testing::Test::HasFailure(); ++i) {
        check_value(bounds, built, nodes_[i].value, numbers[i]);
        const size_t test = one_of(Type::Bool);
        EXPECT_TRUE(
            holds(bounds.given(nodes_[test].value, numbers[test].is_true(), nodes_[i].value), numbers[i]))
            << "given node " << test;
        const size_t other = one_of(Type::I32);
        if (numbers[i].type == Type::I32)
          check_difference(bounds, corners, nodes_[i].value, nodes_[other].value,
                           numbers[i].integer - numbers[other].integer);
        if (testing::Test::HasFailure())
          ADD_FAILURE() << "node " << i << ", " << op_name(nodes_[i].op) << "\n" << print(b.kernel());
      }
    }
  }

  int corner_bounds_checked = 0;

 private:
  struct Node {
    Op op;  // Param for a leaf or a constant.
    Value value;
    std::vector<size_t> operands;
  };

  template <class T = int64_t>
  T pick(std::initializer_list<std::type_identity_t<T>> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  int64_t some_int() {
    if (random_() % 4 > 0) return static_cast<int64_t>(random_() % 24) - 7;
    return pick({255, 1000, -4096, 1 << 22, (1 << 23) - 1, (1 << 24) + 1, 1 << 30, int_max - 2, int_max,
                 -int_max - 1});
  }

  Interface random_interface() {
    const auto extents = [&] { return Interval{1, pick({50, 1 << 22, int_max})}; };
    return {.params = {{"n", Type::I32, extents()},
                       {"r", Type::I32, pick<Interval>({{-128, 128}, Interval::of(Type::I32)})}},
            .grid = {{1, 0}, {pick({3, 1000})}}};
  }

  size_t constant_of(Type type) {
    const auto whole = static_cast<double>(some_int());
    const double number = pick<double>({whole, whole, whole, whole / 4, 0.1, -0.0, HUGE_VAL, 1e30});
    nodes_.push_back({Op::Param, is_float(type) ? real(number, type)
                                 : type == Type::Bool
                                     ? boolean(whole > 0)
                                     : b.convert(integer(static_cast<int32_t>(whole)), type)});
    return nodes_.size() - 1;
  }

  // Recent ones are likelier, which makes deep expressions.
  size_t one_of(Type type) {
    size_t found = 0;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].value.type == type && (nodes_[found].value.type != type || random_() % 5 == 0)) found = i;
    }
    return found;
  }

  size_t operand(Type type, int constants_in_ten) {
    const size_t found = type == Type::I32 && random_() % 3 == 0 ? random_() % leaf_count : one_of(type);
    return nodes_[found].value.type != type || static_cast<int>(random_() % 10) < constants_in_ten
               ? constant_of(type)
               : found;
  }

  void grow() {
    const Type type = pick<Type>({Type::I32, Type::I32, Type::I32, Type::I32, Type::F32, Type::F32, Type::F32,
                                  Type::F64, Type::U32, Type::I64, Type::U64, Type::Bool});
    Op op =
        pick<Op>({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Min, Op::Max, Op::Neg, Op::Abs,
                  Op::Lt, Op::Le, Op::Eq, Op::Select, Op::Convert, Op::Convert, Op::And, Op::And});
    if (op == Op::And || type == Type::Bool) {
      op = is_float(type)
               ? pick<Op>({Op::Floor, Op::Ceil, Op::Round, Op::Sqrt, Op::Sin})
               : pick<Op>({Op::And, Op::Or, Op::Xor, Op::Not, type == Type::Bool ? Op::And : Op::Shr});
    }
    if (type == Type::I32 && random_() % 8 == 0)
      op = pick<Op>({Op::Mirror, Op::Symmetric, Op::Circular, Op::Clamped, Op::Offset});
    Node node{op};
    if (op == Op::Select || nodes_.size() == leaf_count) node = {Op::Select, {}, {operand(Type::Bool, 0)}};
    const Type from =
        node.op == Op::Convert ? pick<Type>({Type::I32, Type::I32, Type::F32, Type::I64, Type::U64}) : type;
    while (std::ssize(node.operands) < arity(node.op))
      node.operands.push_back(operand(from, node.operands.empty() ? 0 : 5));
    if (node.op == Op::Shr) {
      nodes_.push_back({Op::Param, integer(pick({1, 4, 31}), type)});
      node.operands[1] = nodes_.size() - 1;
    }
    std::array<Value, 3> values;
    for (size_t i = 0; i < node.operands.size(); ++i) values.at(i) = nodes_[node.operands[i]].value;
    node.value =
        node.op == Op::Convert ? b.convert(values[0], type) : b.op(node.op, values[0], values[1], values[2]);
    nodes_.push_back(std::move(node));
  }

  // Nothing if a Min or a Max is of 0 and -0, which may give either.
  std::vector<Number> by_definition(const Point& point) const {
    std::vector<Number> numbers;
    for (const Node& node : nodes_) {
      std::vector<Number> operands(node.operands.size());
      for (size_t i = 0; i < operands.size(); ++i) operands[i] = numbers[node.operands[i]];
      if ((node.op == Op::Min || node.op == Op::Max) && is_float(node.value.type) &&
          operands[0].real == operands[1].real && operands[0].integer != operands[1].integer)
        return {};
      numbers.push_back(numbers.size() < leaf_count ? Number::of_integer(point.at(numbers.size()))
                        : operands.empty()          ? node.value.number()
                                                    : evaluate(node.op, node.value.type, operands));
    }
    return numbers;
  }

  void check_value(Bounds& bounds, KnownValues& built, Value value, const Number& number) const {
    const Number simplified = built(value).value_or(Number{});
    const bool are_nan = is_float(number.type) && std::isnan(number.real) && std::isnan(simplified.real);
    EXPECT_TRUE(are_nan || simplified.integer == number.integer)
        << simplified.text() << " for " << number.text();
    EXPECT_TRUE(holds(b.kernel().range(value), number)) << "the builder's range";
    EXPECT_TRUE(holds(bounds.interval(value), number)) << "the interval";
    if (const std::optional<Affine> form = bounds.affine(value)) {
      __int128 total = form->constant;
      for (const auto& [unknown, coefficient] : form->terms) {
        const Number term = built(unknown).value_or(Number{});
        total +=
            __int128{coefficient} * (is_float(term.type) ? static_cast<int64_t>(term.real) : term.integer);
      }
      EXPECT_TRUE(is_float(number.type) ? static_cast<double>(total) == number.real : total == number.integer)
          << "the affine form";
    }
  }

  void check_difference(Bounds& bounds, CornerBounds& corners, Value x, Value y, int64_t difference) {
    if (const std::optional<Affine> form = bounds.difference(x, y)) {
      EXPECT_TRUE((Interval{difference, difference}.within(bounds.by_cases(*form)))) << "by cases";
    }
    const std::optional<CornerBounds::Bound> bound = corners.least_difference(x, y);
    if (!bound) return;
    const std::array params{Number::of_integer(box_[0].low), Number::of_integer(box_[1].low)};
    const std::array coordinates{box_[2].low, box_[3].low, box_[2].high, box_[3].high};
    KnownValues known(corners.corners.kernel(), params);
    for (int d = 0; d < 4; ++d)
      known.set(corners.corners.leaf(Op::Position, d), Number::of_integer(coordinates.at(d)));
    const auto value_of = [&](Value value) { return known(value).value_or(Number{}).integer; };
    if (std::ranges::any_of(bound->needs, [&](Value margin) { return value_of(margin) < 0; })) return;
    ++corner_bounds_checked;
    EXPECT_LE(value_of(bound->value), difference) << "%" << x.id << " less %" << y.id;
  }

  std::mt19937 random_;
  Builder b;
  std::array<Interval, leaf_count> box_;
  std::vector<Node> nodes_;
};

TEST(Bounds, HoldForRandomExpressions) {
  const char* setting = std::getenv("QC_BOUNDS_SEEDS");
  const int seeds = setting ? std::stoi(setting) : 600;
  int corner_bounds_checked = 0;
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed);
    trial.check();
    corner_bounds_checked += trial.corner_bounds_checked;
  }
  EXPECT_GT(corner_bounds_checked, 10 * seeds);
}

// Bounds that say nothing would pass the fuzzer.
class Tightness : public testing::Test {
 protected:
  Builder b{{.params = {{"n", Type::I32, {1, 4096}}}, .grid = {{1, 0}}}};
  const Value n = b.leaf(Op::Param, 0);
  const Value pos = b.leaf(Op::Position, 0);
  const Value before = b.add(pos, -3);
  Bounds bounds{b.kernel(), [this](Value value) {
                  return value == n     ? std::optional(Interval{100, 100})
                         : value == pos ? std::optional(Interval{0, 99})
                                        : std::nullopt;
                }};

  std::pair<int64_t, int64_t> ends(Value value) {
    return {bounds.interval(value).low, bounds.interval(value).high};
  }
};

TEST_F(Tightness, EachSideOfAChoiceIsBoundedUnderItsCondition) {
  const Value after = b.add(pos, 3);
  const Value reflected = b.sub(b.add(b.mul(n, 2), -2), after);
  EXPECT_EQ(ends(b.select(b.op(Op::Lt, after, n), after, reflected)), std::pair(3L, 99L));
  EXPECT_EQ(ends(b.select(b.op(Op::Lt, before, integer(0)), b.add(before, n), before)), std::pair(0L, 99L));
}

TEST_F(Tightness, AWindowThatIsCutShortIsNoLongerThanAWholeOne) {
  const Value first = b.op(Op::Max, before, integer(0));
  const Value last = b.op(Op::Min, b.add(pos, 3), b.add(n, -1));
  const Interval span = bounds.by_cases(bounds.form(b.sub(last, first)));
  EXPECT_EQ(std::pair(span.low, span.high), std::pair(3L, 6L));
}

TEST_F(Tightness, AKnownFactorKeepsAProductAffine) {
  EXPECT_EQ(bounds.form(b.mul(before, n)), (Affine{Type::I64, -300, {{pos, 100}}}));
}

TEST_F(Tightness, FloatsBoundTheIndicesMadeOfThem) {
  const Value scaled = b.mul(b.convert(pos, Type::F32), real(0.75, Type::F32));
  EXPECT_EQ(ends(b.convert(b.op(Op::Floor, scaled), Type::I32)), std::pair(0L, 74L));
}

}  // namespace
}  // namespace qc::analysis
