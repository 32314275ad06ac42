#include "runtime/builtins/mask_runs.h"

#include <algorithm>
#include <limits>

namespace qc {

std::vector<RunGroup> group_runs(std::vector<MaskRun> runs, int64_t group_cost) {
  std::ranges::stable_sort(runs, {}, &MaskRun::length);
  std::vector<int> lengths{1};
  std::vector<int64_t> counts{0};
  for (const MaskRun& run : runs) {
    if (run.length > lengths.back()) lengths.push_back(run.length);
    counts.resize(lengths.size());
    ++counts.back();
  }
  // A group of length i serves the runs up to length next[i]. cost[i] is the least for it and all longer
  // ones.
  const size_t end = lengths.size();
  std::vector<int64_t> cost(end, std::numeric_limits<int64_t>::max());
  cost.push_back(0);
  std::vector<size_t> next(end);
  for (size_t i = end; i-- > 0;) {
    int64_t own = group_cost;
    for (size_t j = i; j < end; ++j) {
      own += counts[j] * ((lengths[j] - 1) / lengths[i] + 1);
      if (own + cost[j + 1] >= cost[i]) continue;
      cost[i] = own + cost[j + 1];
      next[i] = j + 1;
    }
  }
  std::vector<RunGroup> groups;
  auto run = runs.begin();
  for (size_t i = 0; i < end; i = next[i]) {
    RunGroup group{lengths[i], {}};
    for (; run != runs.end() && run->length <= lengths[next[i] - 1]; ++run) {
      for (int done = 0; done < run->length; done += group.length)
        group.starts.push_back({run->row, run->column + std::min(done, run->length - group.length)});
    }
    std::ranges::sort(group.starts);
    groups.insert(groups.begin(), std::move(group));
  }
  return groups;
}

}  // namespace qc
