#include "runtime/core/block_pool.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <span>

namespace qc {
namespace {

constexpr size_t mib = size_t{1} << 20;

// Fresh memory is zero, so the mark tells a block that is used again.
void leave_marked_block(BlockPool& pool, size_t bytes, std::byte mark) {
  std::byte* block = pool.take(bytes);
  *block = mark;
  pool.give_back(block, bytes);
}

std::byte mark_of_next(BlockPool& pool, size_t bytes) {
  std::byte* block = pool.take(bytes);
  const std::byte mark = *block;
  pool.give_back(block, bytes);
  return mark;
}

TEST(BlockPool, LendsABlockToNearbySizesAndGetsItBackWhole) {
  BlockPool pool(64 * mib);
  leave_marked_block(pool, 12 * mib, std::byte{1});
  for (const size_t bytes : {11 * mib, 8 * mib, 12 * mib - 1, 12 * mib})
    EXPECT_EQ(mark_of_next(pool, bytes), std::byte{1}) << bytes;
  EXPECT_EQ(pool.mapped_bytes(), 12 * mib);
}

TEST(BlockPool, KeepsALargeBlockFromASmallArray) {
  BlockPool pool(64 * mib);
  leave_marked_block(pool, 12 * mib, std::byte{1});
  EXPECT_EQ(mark_of_next(pool, 6 * mib), std::byte{0});
}

TEST(BlockPool, TakesTheClosestFit) {
  BlockPool pool(64 * mib);
  leave_marked_block(pool, 10 * mib, std::byte{1});
  leave_marked_block(pool, 12 * mib, std::byte{2});
  EXPECT_EQ(mark_of_next(pool, 9 * mib), std::byte{1});
}

TEST(BlockPool, AnArrayThatGrowsSlowlyKeepsItsBlock) {
  BlockPool pool(64 * mib);
  leave_marked_block(pool, 4 * mib + 1, std::byte{1});
  EXPECT_EQ(mark_of_next(pool, 4 * mib + 400'000), std::byte{1});
}

TEST(BlockPool, StaysWithinItsAllowanceOfThePeakAndNeverSharesMemory) {
  constexpr size_t unit = size_t{1} << 16;
  constexpr size_t allowance = 2 * unit;
  BlockPool pool(allowance);
  std::mt19937 random(1);
  std::array<std::span<std::byte>, 12> arrays;
  size_t live = 0;
  size_t peak = 0;
  for (int round = 0; round < 2000; ++round) {
    const size_t index = random() % arrays.size();
    const auto mark = static_cast<std::byte>(index + 1);
    std::span<std::byte>& array = arrays[index];
    if (array.empty()) {
      const size_t bytes = (4 + random() % 13) * unit;  // Sizes that need no rounding.
      array = {pool.take(bytes), bytes};
      for (size_t at = 0; at < bytes; at += unit) array[at] = mark;
      peak = std::max(peak, live += bytes);
    } else {
      for (size_t at = 0; at < array.size(); at += unit) ASSERT_EQ(array[at], mark);
      pool.give_back(array.data(), array.size());
      live -= array.size();
      array = {};
    }
    ASSERT_LE(pool.mapped_bytes(), peak + allowance);
  }
  pool.drop_idle();
  EXPECT_EQ(pool.mapped_bytes(), live);
}

}  // namespace
}  // namespace qc
