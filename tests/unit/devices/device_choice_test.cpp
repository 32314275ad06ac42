#include "runtime/devices/device_choice.h"

#include <gtest/gtest.h>

#include <thread>

#include "runtime/devices/cpu/executable.h"

namespace qc::cpu {
namespace {

TEST(DeviceChoice, FollowsTheClockWhereItsEstimatesAreFarTooLow) {
  const Options options{.threads = 1};
  DeviceChoice devices(options);
  DeviceChoice::History history;
  devices.expect({.instructions = 1e6}, history);
  EXPECT_TRUE(devices.may_still_move());
  workers_of(devices.host()).run(1, [](int64_t, int) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
  });
  devices.expect({.instructions = 1e6}, history);
  EXPECT_FALSE(devices.may_still_move());
}

TEST(DeviceChoice, TimesRecurringWorkThatItCanOnlyGuess) {
  for (const bool is_guess : {false, true}) {
    const Options options{.threads = 1};
    DeviceChoice devices(options);
    DeviceChoice::History history;
    for (int turn = 0; turn < 3; ++turn) {
      EXPECT_TRUE(devices.may_still_move());
      devices.expect({.instructions = 1000, .is_guess = is_guess}, history);
      workers_of(devices.host()).run(1, [](int64_t, int) {
        std::this_thread::sleep_for(std::chrono::milliseconds(4));
      });
      devices.synchronize();
    }
    EXPECT_EQ(devices.may_still_move(), !is_guess);
  }
}

}  // namespace
}  // namespace qc::cpu
