#include "runtime/order/host.h"

#include <algorithm>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/host_memory.h"
#include "runtime/order/keys.h"
#include "runtime/order/transpose.h"

namespace qc::order {
namespace {

// Between a strip of `width` columns in rows of `after`, and its columns as adjacent lines.
struct Strip {
  int64_t length;
  int64_t width;
  int64_t after;
  const Team& team;

  void gather(Type type, const std::byte* strip, std::byte* lines) const {
    each_patch(type, strip, [&]<class Key>(Key, int64_t top, int64_t rows) {
      transpose(reinterpret_cast<const Key*>(strip) + top * after, after, reinterpret_cast<Key*>(lines) + top,
                length, rows, width);
    });
  }

  void scatter(Type type, const std::byte* lines, std::byte* strip) const {
    each_patch(type, strip, [&]<class Key>(Key, int64_t top, int64_t rows) {
      transpose(reinterpret_cast<const Key*>(lines) + top, length,
                reinterpret_cast<Key*>(strip) + top * after, after, width, rows);
    });
  }

  // The processor does not foresee rows that lie so far apart, so those of the next patch are asked for.
  template <class Move>
  void each_patch(Type type, const std::byte* strip, const Move& move) const {
    constexpr int64_t patch_rows = 16;
    const int bytes = byte_size(type);
    const int64_t parts = team.parts(length, threshold::items_for_a_thread() / width);
    team.share(length, parts, [&](int64_t, int64_t first, int64_t end) {
      for (int64_t top = first; top < end; top += patch_rows) {
        for (int64_t row = top + patch_rows; row < std::min(end, top + 2 * patch_rows); ++row) {
          for (int64_t at = 0; at < width * bytes + 63; at += 64)
            __builtin_prefetch(strip + row * after * bytes + at);
        }
        with_key_type(bytes, [&](auto key) { move(key, top, std::min(patch_rows, end - top)); });
      }
    });
  }
};

// A few long lines have all threads in turn. Otherwise each line has one.
void run_adjacent_lines(const Job& job, const std::byte* source, std::byte* result, const Team& team) {
  const int64_t source_step = job.length * byte_size(job.type);
  const int64_t result_step = (job.wanted == Wanted::Quantile ? 1 : job.length) * byte_size(job.result_type);
  const bool are_shared = job.length >= 2 * threshold::items_for_a_thread() && job.lines() < 4 * team.size();
  const Team outer = are_shared ? Team() : team;
  const int64_t parts = outer.parts(job.lines(), threshold::items_for_a_thread() / job.length);
  outer.share(job.lines(), parts, [&](int64_t, int64_t first, int64_t end) {
    for (int64_t line = first; line < end; ++line)
      run_long_line(job, source + line * source_step, result + line * result_step,
                    are_shared ? team : Team());
  });
}

// Strips of columns are copied out, so that the elements of each line are adjacent. Threads go likewise.
void run_strided_lines(const Job& job, const std::byte* source, std::byte* result, const Team& team) {
  const int64_t widest = std::min(job.after, threshold::strip_columns());
  const int64_t across = divide_up(job.after, widest);
  const int64_t strips = job.before * across;
  const bool are_shared =
      widest * job.length >= 2 * threshold::items_for_a_thread() && strips < 4 * team.size();
  const Team outer = are_shared ? Team() : team;
  const Team inner = are_shared ? team : Team();
  const int bytes = byte_size(job.type);
  const int result_bytes = byte_size(job.result_type);
  const bool is_reduced = job.wanted == Wanted::Quantile;
  const int64_t parts = outer.parts(strips, threshold::items_for_a_thread() / (widest * job.length));
  outer.share(strips, parts, [&](int64_t, int64_t first, int64_t end) {
    const std::shared_ptr<std::byte> lines = allocate_host(widest * job.length * bytes);
    const std::shared_ptr<std::byte> sorted =
        allocate_host(is_reduced ? 0 : widest * job.length * result_bytes);
    for (int64_t i = first; i < end; ++i) {
      const int64_t slab = i / across;
      const int64_t column = i % across * widest;
      const int64_t offset = slab * job.length * job.after + column;
      const Strip strip{job.length, std::min(widest, job.after - column), job.after, inner};
      Job adjacent = job;
      adjacent.before = strip.width;
      adjacent.after = 1;
      strip.gather(job.type, source + offset * bytes, lines.get());
      std::byte* const target =
          is_reduced ? result + (slab * job.after + column) * result_bytes : sorted.get();
      run_adjacent_lines(adjacent, lines.get(), target, inner);
      if (!is_reduced) strip.scatter(job.result_type, sorted.get(), result + offset * result_bytes);
    }
  });
}

// A network loses sooner with wide items, as fewer fit a vector.
bool suits_network(const Job& job) {
  const int item_bytes = std::max(byte_size(job.type), 2) * (job.wanted == Wanted::Order ? 2 : 1);
  return job.lines() >= threshold::network_lines() &&
         job.length * item_bytes <= threshold::network_line_bytes();
}

}  // namespace

void run_on_host(const Job& job, const std::byte* source, std::byte* result, const Team& team) {
  if (suits_network(job)) return run_short_lines(job, source, result, team);
  job.after == 1 ? run_adjacent_lines(job, source, result, team)
                 : run_strided_lines(job, source, result, team);
}

}  // namespace qc::order
