#include "compiler/support/sorting_network.h"

#include <algorithm>
#include <bit>

namespace qc {
namespace {

// Of the items from `first` on, in a block of `size`, which is a power of two. Items from `count` on would be
// the greatest and never move. One half is finished before the other is begun, while the cache holds it.
void add_sort(std::vector<Comparison>& network, int first, int size, int count) {
  if (size < 2 || first >= count) return;
  const int half = size / 2;
  add_sort(network, first, half, count);
  if (first + half >= count) return;
  add_sort(network, first + half, half, count);
  const int end = std::min(first + size, count);
  for (int gap = half; gap >= 1; gap /= 2) {
    for (int start = first + gap % half; start + gap < end; start += 2 * gap) {
      for (int i = start; i < start + gap && i + gap < end; ++i) network.push_back({i, i + gap});
    }
  }
}

}  // namespace

std::vector<Comparison> sorting_network(int count) {
  std::vector<Comparison> network;
  add_sort(network, 0, static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))), count);
  return network;
}

}  // namespace qc
