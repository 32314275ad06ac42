#include "compiler/support/sorting_network.h"

namespace qc {

std::vector<Comparison> sorting_network(int count) {
  std::vector<Comparison> network;
  for (int run = 1; run < count; run *= 2) {
    for (int gap = run; gap >= 1; gap /= 2) {
      for (int start = gap % run; start + gap < count; start += 2 * gap) {
        for (int i = start; i < start + gap && i + gap < count; ++i) {
          const bool are_in_one_merge = (i ^ (i + gap)) < 2 * run;
          if (are_in_one_merge) network.push_back({i, i + gap});
        }
      }
    }
  }
  return network;
}

}  // namespace qc
