#include "runtime/devices/cpu/team.h"

#include <gtest/gtest.h>

#include "runtime/core/console.h"

namespace qc::cpu {
namespace {

// A part may stop early at Ctrl-C, so its result must not be taken for whole.
TEST(Team, ThrowsIfCtrlCComesDuringTheLastPart) {
  const auto interrupt = [](int64_t, int64_t, int64_t) { interrupt_requested = true; };
  EXPECT_THROW(Team().share(1, 1, interrupt), Interrupted);
  interrupt_requested = false;
}

}  // namespace
}  // namespace qc::cpu
