#include "compiler/analysis/inequalities.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace qc::analysis {
namespace {

// Says that a*x + b*y + c*z + d is at least 0.
using Row = std::array<int64_t, 4>;
using Rows = std::vector<Row>;

ir::Affine form(const Row& row) {
  ir::Affine form = ir::Affine::of_constant(row[3]);
  for (int i = 0; i < 3; ++i) form.add(ir::Value{Type::I32, 1, i}, row[i]);
  return form;
}

bool may_hold(const Rows& rows) {
  System system;
  for (const Row& row : rows) system.require(ir::Affine::of_constant(0), form(row));
  return system.may_hold();
}

constexpr int64_t reach = 4;

// Keeps each unknown from -reach to reach.
Rows box() {
  return {{1, 0, 0, reach},  {-1, 0, 0, reach}, {0, 1, 0, reach},
          {0, -1, 0, reach}, {0, 0, 1, reach},  {0, 0, -1, reach}};
}

bool has_solution_in_box(const Rows& rows) {
  for (int64_t x = -reach; x <= reach; ++x) {
    for (int64_t y = -reach; y <= reach; ++y) {
      for (int64_t z = -reach; z <= reach; ++z) {
        const auto holds = [&](const Row& row) { return row[0] * x + row[1] * y + row[2] * z + row[3] >= 0; };
        if (std::ranges::all_of(rows, holds)) return true;
      }
    }
  }
  return false;
}

TEST(Inequalities, DecidesConstants) {
  EXPECT_TRUE(may_hold({}));
  EXPECT_TRUE(may_hold({{0, 0, 0, 0}}));
  EXPECT_FALSE(may_hold({{0, 0, 0, -1}}));
}

TEST(Inequalities, FollowsAChain) {
  const Rows ascending{{-1, 1, 0, -1}, {0, -1, 1, -1}};  // x < y < z
  const auto with = [&](const Row& row) { return may_hold({ascending[0], ascending[1], row}); };
  EXPECT_TRUE(with({1, 0, -1, 2}));   // z <= x + 2
  EXPECT_FALSE(with({1, 0, -1, 1}));  // z <= x + 1
}

TEST(Inequalities, KnowsThatUnknownsAreWhole) {
  const auto can_equal = [](const Row& a, const Row& b) {
    System system;
    system.require_equal(form(a), form(b));
    return system.may_hold();
  };
  EXPECT_FALSE(can_equal({2, 0, 0, 0}, {0, 2, 0, 1}));
  EXPECT_FALSE(can_equal({6, 0, 0, -1}, {0, 9, 0, 0}));
  EXPECT_TRUE(can_equal({6, 0, 0, -3}, {0, 9, 0, 0}));
}

TEST(Inequalities, KeepsTheRowsOfAnArrayApart) {
  // 10*x + y = z, with y and z in one row of 10, and x another row.
  Rows rows{{10, 1, -1, 0}, {-10, -1, 1, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 0, -1}, {0, 0, -1, 9}};
  EXPECT_FALSE(may_hold(rows));
  rows.back() = {0, 0, -1, 10};
  EXPECT_TRUE(may_hold(rows));
}

TEST(Inequalities, NumbersTooLargeToCombineRefuteNothing) {
  constexpr int64_t large = (int64_t{1} << 31) - 1;
  // x = y = z = 1 is a solution.
  EXPECT_TRUE(may_hold({{large, 2 - large, 0, -2},
                        {4 - large, 0, large - 2, -2},
                        {0, large, 6 - large, -6},
                        {-large, large - 8, 5, 3},
                        {3, 1 - large, -large, 2 * large - 4}}));
}

TEST(Inequalities, NeverRefutesASystemWithASolutionAndMissesFewWithout) {
  std::mt19937 random(1);
  const auto up_to = [&](int64_t size) { return static_cast<int64_t>(random() % (2 * size + 1)) - size; };
  int solvable = 0, refuted = 0, missed = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Rows rows;
    for (int i = 0; i < 2 + trial % 4; ++i) rows.push_back({up_to(4), up_to(4), up_to(4), up_to(8) - 4});
    const bool has_solution = has_solution_in_box(rows);
    std::ranges::copy(box(), std::back_inserter(rows));
    const bool is_refuted = !may_hold(rows);
    ASSERT_FALSE(has_solution && is_refuted) << testing::PrintToString(rows);
    ++(has_solution ? solvable : is_refuted ? refuted : missed);
  }
  EXPECT_GT(solvable, 400);
  EXPECT_GT(refuted, 400);
  EXPECT_LT(missed, refuted / 10);
}

// Loops and indices mostly give these, for which elimination loses nothing.
TEST(Inequalities, IsExactOnDifferencesOfUnknowns) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    Rows rows;
    for (int i = 0; i < 4; ++i) {
      Row& row = rows.emplace_back(Row{0, 0, 0, static_cast<int64_t>(random() % 9) - 4});
      ++row[random() % 3];
      --row[random() % 3];
    }
    const bool has_solution = has_solution_in_box(rows);
    std::ranges::copy(box(), std::back_inserter(rows));
    ASSERT_EQ(may_hold(rows), has_solution) << testing::PrintToString(rows);
  }
}

}  // namespace
}  // namespace qc::analysis
