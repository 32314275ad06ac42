// What stdlib/regions*.q leave to the host: the flood of `watershed`, and the sizes of their parts.
//
// The flood always goes on from the lowest element that it has reached, and among equals from the one that it
// reached first, so a plateau is shared out by distance. The water never falls: an element that lies below it
// waits at the water's level. That suits a radix heap, in which an element waits in the bucket of the highest
// digit by which it differs from the level. When the water rises into a bucket, its elements move, in their
// order, to buckets of lower digits. No step compares two elements, and none moves more often than it has
// digits.
#include <algorithm>
#include <bit>
#include <deque>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"
#include "runtime/order/keys.h"

namespace qc {
namespace {

// Word holds both a height and an offset.
template <class Word>
class RisingQueue {
 public:
  bool is_empty() const { return count_ == 0; }

  void push(Word height, Word offset) {
    place({std::max(height, level_), offset});
    ++count_;
  }

  Word pop() {
    if (occupied_[0] == 0) rise();
    const int digit = std::countr_zero(occupied_[0]);
    Bucket& bucket = buckets_[digit];
    const Entry entry = bucket.front();
    bucket.pop_front();
    if (bucket.empty()) occupied_[0] &= occupied_[0] - 1;
    level_ = entry.height;
    --count_;
    return entry.offset;
  }

  // An offset that pop() will give a few steps from now, if it is known already.
  std::optional<Word> upcoming() const {
    constexpr size_t steps = 6;
    const Bucket& bucket = buckets_[level_ % base];
    return bucket.size() > steps ? std::optional(bucket[steps].offset) : std::nullopt;
  }

 private:
  struct Entry {
    Word height, offset;
  };
  using Bucket = std::deque<Entry>;

  static constexpr int digit_bits = 6;
  static constexpr size_t base = 1 << digit_bits;
  static constexpr size_t digits = 8 * sizeof(Word) / digit_bits + 1;

  void place(const Entry& entry) {
    const size_t position = (std::bit_width((entry.height ^ level_) | 1) - 1) / digit_bits;
    const size_t digit = (entry.height >> (position * digit_bits)) % base;
    buckets_[position * base + digit].push_back(entry);
    occupied_[position] |= uint64_t{1} << digit;
  }

  void rise() {
    size_t position = 1;
    while (occupied_[position] == 0) ++position;
    Bucket& bucket = buckets_[position * base + std::countr_zero(occupied_[position])];
    occupied_[position] &= occupied_[position] - 1;
    level_ = std::ranges::min(bucket, {}, &Entry::height).height;
    for (; !bucket.empty(); bucket.pop_front()) place(bucket.front());
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(digits * base);
  std::array<uint64_t, digits> occupied_{};  // A bit for each bucket that holds something.
  Word level_ = 0;
  int64_t count_ = 0;
};

template <class Key, class Word>
void flood(Array& image, std::span<int32_t> labels, int32_t wall) {
  constexpr Word steps_between_polls = 1 << 16;
  const std::span<const Key> heights = samples<Key>(image);
  const order::Coding<Key> coding(image.type());
  const Shape shape = visible_shape(image);
  const auto count = static_cast<Word>(image.count());
  const auto row = static_cast<Word>(shape[shape.rank - 1]);
  const auto plane = static_cast<Word>(row * shape[shape.rank - 2]);
  const auto around = [&](Word at, const auto& visit) {
    const Word in_plane = at % plane;
    const Word in_row = in_plane % row;
    if (at >= plane) visit(at - plane);
    if (in_plane >= row) visit(at - row);
    if (in_row > 0) visit(at - 1);
    if (in_row < row - 1) visit(at + 1);
    if (in_plane < plane - row) visit(at + row);
    if (at < count - plane) visit(at + plane);
  };

  RisingQueue<Word> queue;
  for (Word at = 0; at < count; ++at) {
    if (at % steps_between_polls == 0) poll_interrupt();
    if (labels[at] == 0 || labels[at] == wall) continue;
    bool is_shore = false;
    around(at, [&](Word next) { is_shore |= labels[next] == 0; });
    if (is_shore) queue.push(coding.tied_key(heights[at]), at);
  }
  for (Word step = 0; !queue.is_empty(); ++step) {
    if (step % steps_between_polls == 0) poll_interrupt();
    const Word at = queue.pop();
    // The flood jumps about, and would spend most of its time waiting for memory.
    if (const std::optional<Word> soon = queue.upcoming()) {
      for (const Word next : {*soon - plane, *soon - row, *soon, *soon + row, *soon + plane}) {
        if (next >= count) continue;
        __builtin_prefetch(&labels[next]);
        __builtin_prefetch(&heights[next]);
      }
    }
    around(at, [&, label = labels[at]](Word next) {
      if (labels[next] != 0) return;
      labels[next] = label;
      queue.push(coding.tied_key(heights[next]), next);
    });
  }
  for (int32_t& label : labels) label = label == wall ? 0 : label;
}

// _flood(image, labels, wall) spreads the labels over their zeros, and then clears those that equal `wall`.
Results flood_labels(const Call& call) {
  const ArrayPtr image = call.array(0);
  const std::span labels = writable_samples<int32_t>(*call.array(1));
  const auto wall = static_cast<int32_t>(call.integer(2));
  order::with_key_type(byte_size(image->type()), [&]<class Key>(Key) {
    flood<Key, std::common_type_t<Key, uint32_t>>(*image, labels, wall);
  });
  return {};
}

}  // namespace

Builtins region_builtins() {
  static constexpr Builtin table[] = {
      {"_flood", 3, 3, flood_labels},
      {"_labelled_band", 0, 0, give<threshold::labelled_band>},
      {"_climbed_steps", 0, 0, give<threshold::climbed_steps>},
      {"_enveloped_count", 0, 0, give<threshold::enveloped_count, threshold::enveloped_gpu_count>},
      {"_tallied_span", 0, 0, give<threshold::tallied_span>},
      {"_measured_length", 0, 0, give<threshold::measured_length, threshold::measured_gpu_length>},
  };
  return table;
}

}  // namespace qc
