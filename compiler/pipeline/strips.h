// Fusion on a cpu: a group runs strip by strip, with what passes between its stages in one core's cache.
#pragma once

#include "compiler/pipeline/grouping.h"

namespace qc::pipeline {

struct Strips {
  // A thread's own copy of the part of an array that a strip works on.
  struct Window {
    Role role;
    int first = 0;  // The first and the last stage that use it, counted within the group.
    int last = 0;
    bool slides = false;  // Some strip keeps rows of the one before.
    int64_t place = 0;    // In the thread's scratch memory.
    // Strips still read the old elements while others deliver new ones, so these need new memory.
    bool moves() const { return role.needs_start && role.is_wanted; }
  };
  // Ranges of an array's bytes.
  struct Part {
    ir::Interval held = nowhere;
    ir::Interval kept = nowhere;       // From the strip before.
    ir::Interval fetched = nowhere;    // From the array, before the window's first stage.
    ir::Interval delivered = nowhere;  // To the array, after its last.
  };
  struct Stretch {
    int array;
    ir::Interval bytes;
  };
  struct Strip {
    std::vector<ir::Interval> rows;  // Of each stage's grid.
    std::vector<Part> parts;         // Of each window.
    std::vector<Stretch> fresh;      // What it is the first to read of the group's inputs.
  };

  std::vector<Window> windows;  // The stages use all other arrays in place.
  std::vector<Strip> strips;
  int64_t run_length = 1;  // So many strips run in order on one thread.
  int64_t scratch_bytes = 0;
};

// In cycles.
class StripPricer {
 public:
  StripPricer(const Graph& graph, int threads) : graph_(graph), threads_(threads) {}
  Price operator()(const Group& group);

 private:
  const Graph& graph_;
  int threads_;
  int64_t latest_count_ =
      0;  // A group that grows wants about as many strips as before, so the search starts there.
};

// For a group that has a price. Nothing if it would have to move an array that is lent.
std::optional<Strips> plan_strips(const Graph& graph, const Group& group, int threads);

}  // namespace qc::pipeline
