#include "runtime/order/team.h"

#include <algorithm>

#include "runtime/core/console.h"

namespace qc::order {

int64_t Team::parts(int64_t count, int64_t fewest) const {
  constexpr int parts_for_a_thread = 8;
  const int64_t most = count / std::max<int64_t>(fewest, 1);
  return most < 2 || !workers_ ? 1 : std::min<int64_t>(most, parts_for_a_thread * size());
}

void Team::share(int64_t count, int64_t parts, const Part& work) const {
  const auto run = [&](int64_t part, int /*worker*/) {
    if (!interrupt_requested) work(part, count * part / parts, count * (part + 1) / parts);
  };
  if (workers_ && parts > 1) {
    workers_->run(parts, run);
  } else {
    for (int64_t part = 0; part < parts; ++part) run(part, 0);
  }
  poll_interrupt();
}

}  // namespace qc::order
