#include "runtime/order/host.h"

#include <algorithm>

#include "compiler/support/thresholds_order.h"
#include "runtime/core/host_memory.h"
#include "runtime/order/keys.h"

namespace qc::order {
namespace {

// Each of `count` matrices of `rows` by `columns`, in patches that the cache holds.
template <class Element>
void transpose(const Element* from, Element* to, int64_t count, int64_t rows, int64_t columns,
               const Team& team) {
  constexpr int64_t side = 32;
  const int64_t down = (rows + side - 1) / side;
  const int64_t across = (columns + side - 1) / side;
  const int64_t parts = team.parts(count * rows * columns, threshold::items_for_a_thread());
  team.share(count * down * across, parts, [=](int64_t, int64_t first, int64_t end) {
    for (int64_t patch = first; patch < end; ++patch) {
      const int64_t start = patch / (down * across) * rows * columns;
      const int64_t top = patch / across % down * side;
      const int64_t left = patch % across * side;
      const int64_t height = std::min(side, rows - top);
      const int64_t width = std::min(side, columns - left);
      // Rows that lie a power of two apart evict each other, so each is visited only once.
      Element held[side][side];
      for (int64_t i = 0; i < height; ++i) {
        for (int64_t j = 0; j < width; ++j) held[j][i] = from[start + (top + i) * columns + left + j];
      }
      for (int64_t j = 0; j < width; ++j) std::copy_n(held[j], height, to + start + (left + j) * rows + top);
    }
  });
}

void transpose(Type type, const std::byte* from, std::byte* to, int64_t count, int64_t rows, int64_t columns,
               const Team& team) {
  with_key_type(byte_size(type), [&]<class Key>(Key) {
    transpose(reinterpret_cast<const Key*>(from), reinterpret_cast<Key*>(to), count, rows, columns, team);
  });
}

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

}  // namespace

void run_on_host(const Job& job, const std::byte* source, std::byte* result, const Team& team) {
  if (job.length <= threshold::network_length() && job.lines() >= threshold::network_lines())
    return run_short_lines(job, source, result, team);
  if (job.after == 1) return run_adjacent_lines(job, source, result, team);

  const std::shared_ptr<std::byte> lines = allocate_host(job.count() * byte_size(job.type));
  transpose(job.type, source, lines.get(), job.before, job.length, job.after, team);
  if (job.wanted == Wanted::Quantile) return run_adjacent_lines(job, lines.get(), result, team);
  const std::shared_ptr<std::byte> sorted = allocate_host(job.count() * byte_size(job.result_type));
  run_adjacent_lines(job, lines.get(), sorted.get(), team);
  transpose(job.result_type, sorted.get(), result, job.before, job.after, job.length, team);
}

}  // namespace qc::order
