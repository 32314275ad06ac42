#include "runtime/devices/cpu/team.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <thread>

#include "runtime/core/console.h"
#include "runtime/devices/cpu/pacer.h"

namespace qc::cpu {
namespace {

// A part may stop early at Ctrl-C, so its result must not be taken for whole.
TEST(Team, ThrowsIfCtrlCComesDuringTheLastPart) {
  const auto interrupt = [](int64_t, int64_t, int64_t) { interrupt_requested = true; };
  EXPECT_THROW(Team().share(1, 1, interrupt), Interrupted);
  interrupt_requested = false;
}

TEST(Workers, RunEachChunkOnceForCallersThatOverlapOrNest) {
  const auto use = [] {
    Workers workers(0);
    for (int round = 0; round < 2000; ++round) {
      std::vector<std::atomic<int>> calls(2 * (1 + round % 7));
      workers.run(std::ssize(calls) / 2, [&](int64_t outer, int) {
        workers.run(2, [&](int64_t inner, int) { ++calls[2 * outer + inner]; });
      });
      ASSERT_TRUE(std::ranges::all_of(calls, [](int count) { return count == 1; }));
    }
  };
  const std::jthread other(use);
  use();
}

TEST(Workers, WakeFromSleepWithTheCallersRoundingAndPassOnWhatTheyThrow) {
  Workers workers(2);
  if (workers.count() < 2) GTEST_SKIP() << "there is one core";
  for (const int rounding : {FE_UPWARD, FE_TONEAREST}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::fesetround(rounding);
    std::atomic<int> seen = -1;
    const auto task = [&](int64_t, int worker) {
      while (worker == 0 && seen < 0) std::this_thread::yield();
      if (worker == 0) return;
      seen = std::fegetround();
      throw std::bad_alloc();
    };
    EXPECT_THROW(workers.run(2, task), std::bad_alloc);
    EXPECT_EQ(seen, rounding);
  }
}

int steps_on_one_thread(int microseconds_with_all, int microseconds_with_one) {
  Workers workers(0);
  int alone = 0;
  std::optional<Pacer> pacer(workers);
  for (int step = 0; step < 200; ++step) {
    alone += workers.is_held_to_one;
    pacer->step_took(
        std::chrono::microseconds(workers.is_held_to_one ? microseconds_with_one : microseconds_with_all));
  }
  pacer.reset();
  EXPECT_FALSE(workers.is_held_to_one);
  return alone;
}

TEST(Pacer, KeepsToTheQuickerWayAndSpendsLittleOnTheOther) {
  EXPECT_GE(steps_on_one_thread(100, 60), 190);
  EXPECT_LE(steps_on_one_thread(100, 150), 8);
  EXPECT_LE(steps_on_one_thread(100, 1000), 4);
  EXPECT_EQ(steps_on_one_thread(5000, 50'000), 0);
}

}  // namespace
}  // namespace qc::cpu
