#pragma once

#include <vector>

namespace qc {

// Leaves the lesser of two items at `low` and the greater at `high`.
struct Comparison {
  int low;
  int high;
};

// Batcher's odd-even merge sort, for any number of items.
std::vector<Comparison> sorting_network(int count);

}  // namespace qc
