// Finds two positions that touch one element, one of them writing, not both by updates, with no common
// barrier between. Because turns come in order, one remembered touch of each kind for each element finds
// every race: the first from an earlier block if there is one, and else the first of the latest round.
#pragma once

#include <cstdlib>

#include "runtime/devices/reference/turns.h"

namespace qc::reference {

using analysis::Touch;

// The history of one buffer's elements during a launch.
class History {
 public:
  struct Entry {
    uint64_t is_set : 1;
    uint64_t effect : 21;
    uint64_t turn : 42;
  };

  History(const Bytecode& kernel, int buffer, int64_t count);

  bool can_race() const { return entries_[0] || entries_[1] || entries_[2]; }

  // Records a touch in the current turn, and returns an earlier one that it races with.
  std::optional<Entry> add(int64_t offset, Touch touch, int effect, const Turns& turns);

 private:
  struct Free {
    void operator()(Entry* entries) const { std::free(entries); }
  };

  bool is_shared_;
  // For each kind of touch that could race. From calloc, so that a small launch on a large array costs
  // little.
  std::array<std::unique_ptr<Entry, Free>, 3> entries_;
};

}  // namespace qc::reference
