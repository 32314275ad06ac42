// A sorting network makes the same comparisons whatever the data, so each lane of a vector can run it on a
// line of its own. A bundle of lines is copied into rows, where row k has item k of each. A comparison is
// then the minimum and maximum of two rows. For a quantile, those that cannot reach its ranks are left out.
#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "compiler/support/rounding.h"
#include "compiler/support/sorting_network.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/order/host.h"
#include "runtime/order/keys.h"
#include "runtime/order/transpose.h"
#include "runtime/order/vectorised.h"

namespace qc::order {
namespace {

constexpr int64_t row_bytes = 128;

std::vector<Comparison> network_for(const Job& job) {
  std::vector<Comparison> network = sorting_network(static_cast<int>(job.length));
  if (job.wanted != Wanted::Quantile) return network;
  std::vector<bool> matters(job.length);
  matters[job.rank] = matters[job.upper_rank()] = true;
  if (is_float(job.type)) matters.back() = true;  // A NaN ends there.
  auto kept = network.end();
  for (auto next = network.rbegin(); next != network.rend(); ++next) {
    if (!matters[next->low] && !matters[next->high]) continue;
    matters[next->low] = matters[next->high] = true;
    *--kept = *next;
  }
  return {kept, network.end()};
}

// Item is Key, or Indexed<Key> if the order is wanted.
template <class Key, class Item>
class Bundle {
 public:
  static constexpr int64_t lanes = row_bytes / sizeof(Item);

  explicit Bundle(const Job& job) : job_(job), rows_(job.length) {}

  void load(const Key* source, int64_t first_line) {
    find_starts(first_line);
    const int64_t length = job_.length;
    const int64_t after = job_.after;
    Row* const rows = rows_.data();
    if (are_adjacent_) {
      for (int64_t k = 0; k < length; ++k) {
        const Key* from = source + starts_[0] + k * after;
        for (int64_t lane = 0; lane < lanes; lane += 64 / sizeof(Key))
          __builtin_prefetch(from + lanes + lane);
        std::copy_n(from, lanes, rows[k].data());
      }
    } else if (!has_indices && after == 1) {
      each_patch([&](int64_t k, int64_t count) {
        transpose(source + starts_[0] + k, length, reinterpret_cast<Key*>(rows + k), lanes, used_, count);
      });
    } else {
      each_element([=](int64_t k, int64_t lane, int64_t offset) { rows[k][lane] = source[offset]; });
    }
    const Coding<Key> coding(job_.type);
    for (int64_t k = 0; k < length; ++k) {
      for (Item& item : rows[k])
        item = has_indices ? indexed(coding.tied_key(static_cast<Key>(item)), k) : coding.key(item);
    }
  }

  void sort(std::span<const Comparison> network) {
    Row* const rows = rows_.data();
    for (const Comparison comparison : network)
      exchange(rows[comparison.low].data(), rows[comparison.high].data());
  }

  void store(std::byte* result) {
    using Stored = std::conditional_t<has_indices, int32_t, Key>;
    const Coding<Key> coding(job_.type);
    const auto stored = [coding](Item item) -> Stored {
      return has_indices ? index_in(item) : coding.bits(static_cast<Key>(item));
    };
    auto* const to = reinterpret_cast<Stored*>(result);
    const int64_t length = job_.length;
    const int64_t after = job_.after;
    Row* const rows = rows_.data();
    if (are_adjacent_) {
      for (int64_t k = 0; k < length; ++k)
        std::ranges::transform(rows[k], to + starts_[0] + k * after, stored);
      return;
    }
    for (int64_t k = 0; k < length; ++k) std::ranges::transform(rows[k], rows[k].begin(), stored);
    if (!has_indices && after == 1) {
      return each_patch([&](int64_t k, int64_t count) {
        transpose(reinterpret_cast<const Stored*>(rows + k), lanes, to + starts_[0] + k, length, count,
                  used_);
      });
    }
    each_element(
        [=](int64_t k, int64_t lane, int64_t offset) { to[offset] = static_cast<Stored>(rows[k][lane]); });
  }

  void store_quantiles(std::byte* result) const {
    const Coding<Key> coding(job_.type);
    const auto elements_at = [&](int64_t rank) {
      std::array<Key, lanes> elements;
      for (int64_t lane = 0; lane < lanes; ++lane) {
        const Key last = rows_.back()[lane];
        const Key own = rows_[rank][lane];
        elements[lane] = coding.bits(coding.is_nan(last) ? last : own);
      }
      return elements;
    };
    interpolate(job_, elements_at(job_.rank).data(), elements_at(job_.upper_rank()).data(), result, used_);
  }

 private:
  static constexpr bool has_indices = !std::is_same_v<Key, Item>;
  struct alignas(64) Row : std::array<Item, lanes> {};

  static void exchange(Item* __restrict low, Item* __restrict high) {
#pragma GCC unroll 1  // Unrolled first, it would not be vectorised.
    for (int64_t lane = 0; lane < lanes; ++lane) {
      const Item a = low[lane];
      const Item b = high[lane];
      low[lane] = a < b ? a : b;
      high[lane] = a < b ? b : a;
    }
  }

  void find_starts(int64_t first_line) {
    const int64_t length = job_.length;
    const int64_t after = job_.after;
    used_ = std::min(lanes, job_.lines() - first_line);
    int64_t slab = first_line / after * length * after;
    int64_t column = first_line % after;
    are_adjacent_ = column + lanes <= after;
    for (int64_t lane = 0; lane < (are_adjacent_ ? 1 : used_); ++lane) {
      starts_[lane] = slab + column;
      if (++column < after) continue;
      column = 0;
      slab += length * after;
    }
  }

  // A few rows at a time, so that they and the lines both stay in the cache.
  template <class Visit>
  void each_patch(const Visit& visit) const {
    constexpr int64_t rows_at_once = 64;
    for (int64_t k = 0; k < job_.length; k += rows_at_once) visit(k, std::min(rows_at_once, job_.length - k));
  }

  template <class Visit>
  void each_element(Visit visit) const {
    each_patch([&, after = job_.after, used = used_](int64_t first, int64_t count) {
      for (int64_t lane = 0; lane < used; ++lane) {
        const int64_t start = starts_[lane];
        for (int64_t k = first; k < first + count; ++k) visit(k, lane, start + k * after);
      }
    });
  }

  Job job_;
  std::vector<Row> rows_;
  std::array<int64_t, lanes> starts_{};
  int64_t used_ = 0;
  bool are_adjacent_ = false;
};

template <class Key, class Item>
void run_bundles(const Job& job, const Key* source, std::byte* result, const Team& team) {
  constexpr int64_t lanes = Bundle<Key, Item>::lanes;
  const std::vector<Comparison> network = network_for(job);
  const int64_t bundles = divide_up(job.lines(), lanes);
  const int64_t parts = team.parts(bundles, threshold::items_for_a_thread() / (lanes * job.length));
  team.share(bundles, parts, [&](int64_t, int64_t first, int64_t end) {
    Bundle<Key, Item> bundle(job);
    vectorised([&] {
      for (int64_t line = first * lanes; line < end * lanes && !interrupt_requested; line += lanes) {
        bundle.load(source, line);
        bundle.sort(network);
        if (std::is_same_v<Key, Item> && job.wanted == Wanted::Quantile) {
          bundle.store_quantiles(result + line * byte_size(job.result_type));
        } else {
          bundle.store(result);
        }
      }
    });
  });
}

}  // namespace

void run_short_lines(const Job& job, const std::byte* source, std::byte* result, const Team& team) {
  with_key_type(byte_size(job.type), [&]<class Key>(Key) {
    const auto* elements = reinterpret_cast<const Key*>(source);
    if (job.wanted == Wanted::Order) return run_bundles<Key, Indexed<Key>>(job, elements, result, team);
    run_bundles<Key, Key>(job, elements, result, team);
  });
}

}  // namespace qc::order
