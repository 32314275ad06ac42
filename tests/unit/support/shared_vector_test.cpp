#include "compiler/support/shared_vector.h"

#include <gtest/gtest.h>

#include <random>

namespace qc {
namespace {

TEST(SharedVectorTest, NamesOnlyWhatWasWrittenSinceACopy) {
  SharedVector<int> before(1000);
  for (size_t i = 0; i < before.size(); ++i) before[i] = 1;
  SharedVector<int> after = before;
  after[700] = 2;
  after[3] = 2;
  after.resize(5000);
  after.push_back(2);
  EXPECT_EQ(unshared_indices(before, after), (std::vector<size_t>{3, 700, 5000}));
  EXPECT_EQ(before.items(), std::vector(1000, 1));
}

TEST(SharedVectorTest, BehavesAsAPlainVector) {
  std::array<SharedVector<int>, 3> shared;
  std::array<std::vector<int>, 3> plain;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int step = 1; step <= 3000; ++step) {
    const size_t one = random() % 3;
    const size_t other = random() % 3;
    const size_t number = random() % (step % 2 ? 10 : 100);
    if (step % 7 == 0) {
      shared[one] = shared[other];
      plain[one] = plain[other];
    } else if (number < plain[one].size() && step % 5 != 0) {
      shared[one][number] = plain[one][number] = step;
    } else {
      shared[one].resize(number);
      plain[one].resize(number);
    }
    for (size_t which = 0; which < 3; ++which) ASSERT_EQ(shared[which].items(), plain[which]);
    const std::vector<size_t> unshared = unshared_indices(shared[one], shared[other]);
    for (size_t i = 0; i < std::min(plain[one].size(), plain[other].size()); ++i)
      ASSERT_TRUE(plain[one][i] == plain[other][i] || std::ranges::binary_search(unshared, i));
  }
}

}  // namespace
}  // namespace qc
