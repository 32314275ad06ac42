// Finds values by a hash of their definition. Every pass looks up every value, so the table is two flat
// arrays and allocates nothing for an entry.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace qc::ir {

class ValueTable {
 public:
  // The id of a value with this hash that `matches`, or -1.
  template <class Predicate>
  int find(uint32_t hash, const Predicate& matches) const {
    int id = firsts_[hash & (firsts_.size() - 1)];
    while (id >= 0 && !(entries_[id].hash == hash && matches(id))) id = entries_[id].next;
    return id;
  }

  // Ids rise from call to call.
  void add(uint32_t hash, int id) {
    entries_.resize(id + 1);
    entries_[id].hash = hash;
    link(id);
    if (++count_ <= firsts_.size()) return;
    for (int next : std::exchange(firsts_, std::vector<int>(4 * firsts_.size(), -1))) {
      while (next >= 0) link(std::exchange(next, entries_[next].next));
    }
  }

  void remove(int id) {
    int* link = &first(id);
    while (*link != id) link = &entries_[*link].next;
    *link = entries_[id].next;
    --count_;
  }

 private:
  struct Entry {
    uint32_t hash;
    int next;
  };

  int& first(int id) { return firsts_[entries_[id].hash & (firsts_.size() - 1)]; }
  void link(int id) { entries_[id].next = std::exchange(first(id), id); }

  std::vector<int> firsts_ = std::vector<int>(64, -1);  // Of each chain; a power of two of them.
  std::vector<Entry> entries_;                          // By id.
  size_t count_ = 0;
};

}  // namespace qc::ir
