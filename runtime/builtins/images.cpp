// What the image functions of stdlib/ leave to the host: plans, and the choice of an algorithm.
#include <algorithm>
#include <cmath>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/mask_runs.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/ranked_median.h"
#include "runtime/builtins/tables.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

template <const threshold::Threshold& value>
Results give(const Call& /*call*/) {
  return {Number::of_count(value())};
}

Value cell_of(std::vector<Value> items) {
  auto cell = std::make_shared<Cell>();
  cell->items = std::move(items);
  return cell;
}

// The runs of a mask as offsets from its centre, reflected if `sign` is -1. Offsets that reach no pixel of an
// image of size `area` are left out.
std::vector<MaskRun> runs_of(Array& mask, std::span<const int64_t> centre, int64_t sign,
                             std::span<const int64_t> area) {
  const Shape shape = visible_shape(mask);
  const ArrayPtr weights = converted(mask, Type::C64);
  const std::span items = samples<std::complex<double>>(*weights);
  std::vector<MaskRun> runs;
  for (int64_t at = 0; at < mask.count(); ++at) {
    const int64_t index = sign > 0 ? at : mask.count() - 1 - at;
    const int64_t row = sign * (index / shape[1] - centre[0]);
    const int64_t column = sign * (index % shape[1] - centre[1]);
    if (items[index] == 0.0 || std::abs(row) >= area[0] || std::abs(column) >= area[1]) continue;
    if (runs.empty() || runs.back().row != row || runs.back().column + runs.back().length != column)
      runs.push_back({static_cast<int>(row), static_cast<int>(column), 0});
    ++runs.back().length;
  }
  return runs;
}

// [corner, extents, groups] = _plan_mask(mask, centre, sign, area) gives the box around the mask's offsets,
// and a cell of `length, starts' as group_runs() makes them, measured from the corner. It is empty for a full
// box.
Results plan_mask(const Call& call) {
  const std::vector<int64_t> numbers = whole_numbers(call, 1);
  std::vector<MaskRun> runs =
      runs_of(*call.array(0), std::span(numbers).first(2), numbers[2], std::span(numbers).last(2));
  const MaskRun first = runs.empty() ? MaskRun{0, 0, 1} : runs.front();
  int left = first.column;
  int right = first.column + first.length;
  int64_t count = 0;
  for (const MaskRun& run : runs) {
    left = std::min(left, run.column);
    right = std::max(right, run.column + run.length);
    count += run.length;
  }
  const std::array<int64_t, 2> corner{first.row, left};
  const std::array<int64_t, 2> extents{runs.empty() ? 1 : runs.back().row - first.row + 1, right - left};
  std::vector<Value> groups;
  if (count < extents[0] * extents[1] || count == 1) {
    for (const RunGroup& group : group_runs(std::move(runs), threshold::taps_for_a_group())) {
      auto starts = std::make_shared<Array>(Type::I32, Shape{std::ssize(group.starts), 2});
      int32_t* item = writable_samples<int32_t>(*starts).data();
      for (const auto [row, column] : group.starts) {
        *item++ = row - first.row;
        *item++ = column - left;
      }
      groups.push_back(cell_of({Number::of_count(group.length), starts}));
    }
  }
  return {vector_of_counts(corner), vector_of_counts(extents), cell_of(std::move(groups))};
}

// _ranked_radius(x): from which radius on _median_by_ranks(x, radius) is the quickest.
Results ranked_radius(const Call& call) {
  const bool has_bytes = byte_size(call.array(0)->type()) == 1;
  const auto on_gpu = has_bytes ? threshold::ranked_radius_of_bytes_on_gpu : threshold::ranked_radius_on_gpu;
  const auto on_cpu = has_bytes ? threshold::ranked_radius_of_bytes : threshold::ranked_radius;
  return {Number::of_count(runs_on_gpu(call.context) ? on_gpu() : on_cpu())};
}

Results ranked_median(const Call& call) {
  return {median_by_ranks(call.context, *call.array(0), static_cast<int>(call.integer(1)))};
}

// The total length of the overlapping tiles that give `wanted` results.
int64_t covered_by_tiles(int64_t wanted, int64_t taps, int64_t length) {
  return ((wanted - 1) / (length - taps + 1) + 1) * length;
}

// The length of a tile, a power of two or three times one, that takes the least work.
int64_t best_tile(int64_t wanted, int64_t taps) {
  constexpr double overhead_of_a_line = 16;
  constexpr double growth_with_length = 0.2;  // As long transforms leave the cache.
  constexpr double cost_of_a_three = 1.12;
  int64_t best = 1;
  double least = HUGE_VAL;
  for (int64_t length = 2; taps > 1 && length < 2 * (wanted + taps);
       length += static_cast<int64_t>(std::bit_floor<uint64_t>(length) / 2)) {
    if (length < taps) continue;
    const auto items = static_cast<double>(length);
    const double work = static_cast<double>(covered_by_tiles(wanted, taps, length)) *
                        (length % 3 == 0 ? cost_of_a_three : 1) * (1 + overhead_of_a_line / items) *
                        std::pow(items, growth_with_length);
    if (work < least) best = length;
    least = std::min(least, work);
  }
  return best;
}

int64_t taps_for_a_transform(Context& context) {
  if (context.launcher().device().kind() == Device::Kind::Cuda) return threshold::taps_for_cufft();
  return runs_on_gpu(context) ? threshold::taps_for_fourier_kernels() : threshold::taps_for_fftw();
}

// [tile, batch] = _plan_fourier_filter(result, mask) gives the size of the tiles in which to filter by
// transforms, and how many to transform together. That is 0 if plain sums are quicker or more accurate.
Results plan_fourier_filter(const Call& call) {
  const ArrayPtr result = call.array(0);
  const Shape area = visible_shape(*result);
  const Shape mask = visible_shape(*call.array(1));
  const double plain_work = static_cast<double>(area[0] * area[1]) * static_cast<double>(mask.count());
  std::array<int64_t, 2> tile{1, 1};
  int64_t batch = 0;
  if (result->type() == Type::F32 && result->count() > 0 &&
      plain_work >= static_cast<double>(threshold::fourier_filter_work()) &&
      kernels_have_doubles(call.context)) {
    auto work = static_cast<double>(taps_for_a_transform(call.context));
    for (int d = 0; d < 2; ++d) {
      tile[d] = best_tile(area[d], mask[d]);
      work *= static_cast<double>(covered_by_tiles(area[d], mask[d], tile[d]));
    }
    const int64_t bytes =
        runs_on_gpu(call.context) ? threshold::gpu_fourier_batch_bytes() : threshold::fourier_batch_bytes();
    if (work < plain_work) batch = std::max<int64_t>(1, bytes / (tile[0] * tile[1] * byte_size(Type::C64)));
  }
  return {vector_of_counts(tile), Number::of_count(batch)};
}

}  // namespace

Builtins image_builtins() {
  static constexpr Builtin table[] = {
      {"_plain_mask_count", 0, 0, give<threshold::plain_mask_count>},
      {"_window_taps", 0, 0, give<threshold::window_taps>},
      {"_tall_window", 0, 0, give<threshold::tall_window>},
      {"_always_plain_taps", 0, 0, give<threshold::always_plain_taps>},
      {"_runs_on_gpu", 0, 0,
       [](const Call& call) -> Results { return {Number::of_integer(runs_on_gpu(call.context))}; }},
      {"_plan_mask", 4, 4, plan_mask},
      {"_ranked_radius", 1, 1, ranked_radius},
      {"_median_by_ranks", 2, 2, ranked_median},
      {"_plan_fourier_filter", 2, 2, plan_fourier_filter},
  };
  return table;
}

}  // namespace qc
