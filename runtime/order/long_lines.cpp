// One line at a time. Keys of 8 or 16 bits are counted. Others go to Highway's quicksort, after a sample has
// given splitters by which to deal them into a bucket for each task. A quantile sorts only what lies between
// two values of a sample that very likely enclose it.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "compiler/support/thresholds.h"
#include "runtime/core/host_memory.h"
#include "runtime/core/shared_library.h"
#include "runtime/order/host.h"
#include "runtime/order/keys.h"
#include "runtime/order/vectorised.h"

namespace qc::order {
namespace {

// Highway has no sort of bytes, and is quicker with 32 bits than with 16.
template <class Key>
using Sortable = std::conditional_t<sizeof(Key) < 4, uint32_t, Key>;

bool repays_library(int64_t count) {
  static std::atomic<int64_t> sorted_without = 0;
  const int64_t enough = threshold::items_to_repay_vqsort();
  return count >= threshold::vqsort_length() &&
         (sorted_without >= enough || (sorted_without += count) >= enough);
}

template <class Item>
void sort_items(std::span<Item> items) {
  if (!repays_library(std::ssize(items))) return std::sort(items.begin(), items.end());
  static auto* const vqsort =
      SharedLibrary::plugin("sort").get<void(void*, size_t, size_t)>("qc_sort_unsigned");
  vqsort(items.data(), items.size(), sizeof(Item));
}

// Sorted, of one item from each of `count` equal stretches. Its place there varies, as data may be periodic.
template <class Item, class ItemAt>
std::vector<Item> sample_of(int64_t length, int64_t count, const ItemAt& item_at) {
  std::vector<Item> sample(count);
  const int64_t stretch = length / count;
  uint64_t random = 1;
  for (int64_t i = 0; i < count; ++i) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    sample[i] = item_at(i * length / count + static_cast<int64_t>((random >> 32) * stretch >> 32));
  }
  sort_items(std::span(sample));
  return sample;
}

// How many items each part of a line has for each bucket, and then where the next of them goes.
class Tally {
 public:
  Tally(int64_t parts, int64_t buckets) : buckets_(buckets), table_(parts * buckets) {}

  uint32_t* of(int64_t part) { return &table_[part * buckets_]; }

  // Turns the counts into places. Returns where each bucket starts, and the length.
  std::vector<uint32_t> lay_out() {
    std::vector<uint32_t> starts(buckets_ + 1);
    uint32_t place = 0;
    for (int64_t bucket = 0; bucket < buckets_; ++bucket) {
      for (size_t i = bucket; i < table_.size(); i += buckets_) place += std::exchange(table_[i], place);
      starts[bucket + 1] = place;
    }
    return starts;
  }

 private:
  int64_t buckets_;
  std::vector<uint32_t> table_;
};

template <class Key>
auto to_key(Coding<Key> coding) {
  return [coding](Key bits, int64_t /*index*/) -> Sortable<Key> { return coding.key(bits); };
}

template <class Key>
class Line {
 public:
  Line(const Job& job, const std::byte* source, const Team& team)
      : job_(job),
        elements_(reinterpret_cast<const Key*>(source)),
        length_(job.length),
        coding_(job.type),
        team_(team),
        parts_(team.parts(length_, threshold::items_for_a_thread())) {}

  void sort(Key* result) const {
    if constexpr (sizeof(Key) <= 2) {
      if (is_counted()) return sort_by_counting(result);
    }
    using Item = Sortable<Key>;
    sort_as<Item>(result, to_key(coding_),
                  [coding = coding_](Item key, int64_t) { return coding.bits(static_cast<Key>(key)); });
  }

  void order(int32_t* result) const {
    if constexpr (sizeof(Key) <= 2) {
      if (is_counted()) return order_by_counting(result);
    }
    sort_as<Indexed<Key>>(
        result, [coding = coding_](Key bits, int64_t i) { return indexed(coding.tied_key(bits), i); },
        [](Indexed<Key> item, int64_t) { return index_in(item); });
  }

  void quantile(std::byte* result) const {
    Sieve sieve = length_ >= threshold::sampled_length() ? sift_by_sample() : Sieve{};
    if (job_.rank < sieve.below_low || job_.upper_rank() >= sieve.up_to_high) {
      sieve = {.between = std::vector<Sortable<Key>>(length_)};
      transform(elements_, sieve.between.data(), length_, to_key(coding_));
    }
    sort_items(std::span(sieve.between));
    if (!sieve.between.empty()) sieve.most = std::max(sieve.most, static_cast<Key>(sieve.between.back()));
    const auto element_at = [&](int64_t rank) {
      return coding_.bits(coding_.is_nan(sieve.most) ? sieve.most : sieve.key_at(rank));
    };
    const std::array pair{element_at(job_.rank), element_at(job_.upper_rank())};
    interpolate(job_, &pair[0], &pair[1], result, 1);
  }

 private:
  static constexpr int64_t block = sizeof(Key) == 1 ? 128 : 512;  // A count of so many fits a Key.

  // A 16-bit key leaves 16 bits for its index, so this is true from 65,536 items on at the latest.
  bool is_counted() const {
    return length_ >= (int64_t{1} << 8 * sizeof(Key)) / threshold::values_for_an_item();
  }

  // With one part for a thread at most, since each has a table to clear and add up.
  std::pair<Tally, int64_t> count_keys() const {
    const int64_t values = int64_t{1} << 8 * sizeof(Key);
    const int64_t parts = std::min<int64_t>({parts_, team_.size(), 1 + length_ / values});
    Tally tally(parts, values);
    team_.share(length_, parts, [&](int64_t part, int64_t first, int64_t end) {
      uint32_t* const counts = tally.of(part);
      const Coding<Key> coding = coding_;
      for (const Key bits : std::span(elements_ + first, elements_ + end)) ++counts[coding.key(bits)];
    });
    return {std::move(tally), parts};
  }

  void sort_by_counting(Key* result) const {
    const std::vector<uint32_t> starts = count_keys().first.lay_out();
    team_.share(length_, parts_, [&](int64_t, int64_t first, int64_t end) {
      for (int64_t key = std::ranges::upper_bound(starts, first) - starts.begin() - 1; first < end; ++key) {
        const int64_t stop = std::min<int64_t>(end, starts[key + 1]);
        std::fill(result + std::exchange(first, stop), result + stop, coding_.bits(static_cast<Key>(key)));
      }
    });
  }

  void order_by_counting(int32_t* result) const {
    std::pair<Tally, int64_t> counted = count_keys();
    counted.first.lay_out();
    team_.share(length_, counted.second, [&](int64_t part, int64_t first, int64_t end) {
      uint32_t* const places = counted.first.of(part);
      const Coding<Key> coding = coding_;
      for (int64_t i = first; i < end; ++i)
        result[places[coding.key(elements_[i])]++] = static_cast<int32_t>(i);
    });
  }

  // `encode` makes an item of an element and its index, and `decode` a result of an item.
  template <class Item, class Result, class Encode, class Decode>
  void sort_as(Result* result, const Encode& encode, const Decode& decode) const {
    const std::shared_ptr<std::byte> room =
        std::is_same_v<Item, Result> ? nullptr : allocate_host(length_ * sizeof(Item));
    Item* const items = room ? reinterpret_cast<Item*>(room.get()) : reinterpret_cast<Item*>(result);
    const Loader<Item> load = [&](int64_t first, int64_t count, Item* to) {
      transform(elements_ + first, to, count, [=](Key bits, int64_t i) { return encode(bits, first + i); });
    };
    const auto finish = [&](int64_t first, int64_t end) {
      sort_items(std::span(items + first, items + end));
      transform(items + first, result + first, end - first, decode);
    };
    if (parts_ == 1 || team_.size() == 1) {
      load(0, length_, items);
      return team_.share(length_, 1, [&](int64_t, int64_t first, int64_t end) { finish(first, end); });
    }
    const std::vector<uint32_t> starts = deal(load, items);
    const int64_t buckets = std::ssize(starts) - 1;
    team_.share(buckets, buckets, [&](int64_t i, int64_t, int64_t) { finish(starts[i], starts[i + 1]); });
  }

  template <class Item>
  using Loader = std::function<void(int64_t first, int64_t count, Item* to)>;

  // Fills `items` bucket by bucket, and returns where each starts.
  template <class Item>
  std::vector<uint32_t> deal(const Loader<Item>& load, Item* items) const {
    constexpr int64_t most_buckets = 64;
    const int64_t buckets = std::min<int64_t>({parts_, 4 * team_.size(), most_buckets});
    const int64_t drawn = std::min<int64_t>(length_ / buckets, 256);
    const std::vector<Item> sample = sample_of<Item>(length_, buckets * drawn, [&](int64_t i) {
      Item item;
      load(i, 1, &item);
      return item;
    });
    Tally tally(parts_, buckets);
    std::vector<Item> splitters;
    for (int64_t bucket = 1; bucket < buckets; ++bucket) splitters.push_back(sample[bucket * drawn]);
    team_.share(length_, parts_, [&](int64_t part, int64_t first, int64_t end) {
      count_buckets<Item>(load, splitters, first, end, tally.of(part));
    });
    std::vector<uint32_t> starts = tally.lay_out();
    team_.share(length_, parts_, [&](int64_t part, int64_t first, int64_t end) {
      fill_buckets<Item>(load, splitters, first, end, tally.of(part), items);
    });
    return starts;
  }

  // An item's bucket is the number of splitters below it.
  static constexpr int64_t batch = 1024;

  template <class Item>
  static void count_buckets(const Loader<Item>& load, std::span<const Item> splitters, int64_t first,
                            int64_t end, uint32_t* counts) {
    counts[0] = end - first;
    for (Item held[batch]; first < end; first += batch) {
      const int64_t count = std::min(batch, end - first);
      load(first, count, held);
      vectorised([&] {
        for (size_t s = 0; s < splitters.size(); ++s) {
          std::conditional_t<sizeof(Item) == 4, uint32_t, uint64_t> above = 0;
          for (int64_t i = 0; i < count; ++i) above += held[i] > splitters[s];
          counts[s] -= above;
          counts[s + 1] += above;
        }
      });
    }
  }

  template <class Item>
  static void fill_buckets(const Loader<Item>& load, std::span<const Item> splitters, int64_t first,
                           int64_t end, const uint32_t* places, Item* items) {
    std::vector<Item*> next(splitters.size() + 1);
    for (size_t bucket = 0; bucket < next.size(); ++bucket) next[bucket] = items + places[bucket];
    for (Item held[batch]; first < end; first += batch) {
      const int64_t count = std::min(batch, end - first);
      load(first, count, held);
      vectorised([&] {
        std::conditional_t<sizeof(Item) == 4, uint32_t, uint64_t> buckets[batch] = {};
        const int64_t own_count = count;
        for (const Item splitter : splitters) {
          for (int64_t i = 0; i < own_count; ++i) buckets[i] += held[i] > splitter;
        }
        Item** const own_next = next.data();
        for (int64_t i = 0; i < own_count; ++i) *own_next[buckets[i]]++ = held[i];
      });
    }
  }

  // How the keys lie about two bounds. Those that equal a bound are only counted, as ties may be many.
  struct Sieve {
    Key low = 0;
    Key high = 0;
    Key most = 0;
    int64_t below_low = 0;
    int64_t up_to_low = 0;
    int64_t up_to_high = 0;
    std::vector<Sortable<Key>> between;

    Key key_at(int64_t rank) const {
      const int64_t i = rank - up_to_low;
      return i < 0 ? low : i < std::ssize(between) ? static_cast<Key>(between[i]) : high;
    }
  };

  Sieve sift_by_sample() const {
    const auto count = static_cast<int64_t>(std::pow(static_cast<double>(length_), 2. / 3) / 2) + 1;
    const std::vector<Sortable<Key>> sample =
        sample_of<Sortable<Key>>(length_, count, [&](int64_t i) { return coding_.key(elements_[i]); });
    // The place of a rank in the sample has a standard deviation of sqrt(count) / 2 at most.
    const auto margin = 1 + static_cast<int64_t>(std::sqrt(count) / 2) * threshold::sample_deviations();
    const auto place = static_cast<int64_t>(static_cast<double>(job_.rank) / length_ * count);
    return sift(place < margin ? 0 : sample[place - margin],
                place + margin >= count ? greatest<Key> : sample[place + margin]);
  }

  Sieve sift(Key low, Key high) const {
    std::vector<Sieve> sieves(parts_);
    team_.share(length_, parts_, [&](int64_t part, int64_t first, int64_t end) {
      Sieve sieve{low, high};
      vectorised([&] {
        for (; first + block <= end; first += block) sift_block(sieve, elements_ + first, block);
        sift_block(sieve, elements_ + first, end - first);
      });
      sieves[part] = std::move(sieve);
    });
    Sieve& all = sieves.front();
    for (const Sieve& sieve : std::span(sieves).subspan(1)) {
      all.most = std::max(all.most, sieve.most);
      all.below_low += sieve.below_low;
      all.up_to_low += sieve.up_to_low;
      all.up_to_high += sieve.up_to_high;
      all.between.insert(all.between.end(), sieve.between.begin(), sieve.between.end());
    }
    return std::move(all);
  }

  void sift_block(Sieve& sieve, const Key* elements, int64_t count) const {
    const Coding<Key> coding = coding_;
    const Key low = sieve.low, high = sieve.high;
    Key most = sieve.most, below_low = 0, up_to_low = 0, up_to_high = 0;
    Key keys[block];
    uint8_t is_between[block] = {};
    for (int64_t i = 0; i < count; ++i) {
      const Key key = keys[i] = coding.key(elements[i]);
      most = std::max(most, key);
      below_low += key < low;
      up_to_low += key <= low;
      up_to_high += key <= high;
      is_between[i] = (key > low) & (key < high);
    }
    sieve.most = most;
    sieve.below_low += below_low;
    sieve.up_to_low += up_to_low;
    sieve.up_to_high += up_to_high;
    // Bit j of byte i stands for key 8j + i, since their order does not matter.
    for (int64_t start = 0; start < count; start += 64) {
      uint64_t words[8];
      std::memcpy(words, is_between + start, sizeof words);
      uint64_t marks = 0;
      for (int j = 0; j < 8; ++j) marks |= words[j] << j;
      for (; marks != 0; marks &= marks - 1) {
        const int mark = std::countr_zero(marks);
        sieve.between.push_back(keys[start + mark % 8 * 8 + mark / 8]);
      }
    }
  }

  const Job& job_;
  const Key* elements_;
  int64_t length_;
  Coding<Key> coding_;
  const Team& team_;
  int64_t parts_;
};

}  // namespace

void run_long_line(const Job& job, const std::byte* source, std::byte* result, const Team& team) {
  with_key_type(byte_size(job.type), [&]<class Key>(Key) {
    const Line<Key> line(job, source, team);
    if (job.wanted == Wanted::Sorted) return line.sort(reinterpret_cast<Key*>(result));
    if (job.wanted == Wanted::Order) return line.order(reinterpret_cast<int32_t*>(result));
    line.quantile(result);
  });
}

}  // namespace qc::order
