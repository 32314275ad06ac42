#include "runtime/devices/cpu/pacer.h"

#include <algorithm>

#include "compiler/support/thresholds.h"

namespace qc::cpu {

// A round has a trial with all threads, one with a single thread, and then many steps with the winner. The
// least time of a trial counts, since its first steps have to fetch the arrays.
void Pacer::step_took(std::chrono::nanoseconds time) {
  const int64_t trial = threshold::paced_trial_steps();
  const int64_t step = step_++ % threshold::paced_round_steps();
  bool& is_alone = workers_.is_held_to_one;
  if (step < trial) {
    with_all_ = step == 0 ? time : std::min(with_all_, time);
    is_alone = step == trial - 1 && with_all_.count() < threshold::longest_paced_step();
  } else if (step < 2 * trial && is_alone) {
    with_one_ = step == trial ? time : std::min(with_one_, time);
    const bool is_hopeless = step > trial && with_one_ > 2 * with_all_;
    is_alone = step == 2 * trial - 1 ? with_one_ < with_all_ : !is_hopeless;
  }
  if (step_ % threshold::paced_round_steps() == 0) is_alone = false;
}

}  // namespace qc::cpu
