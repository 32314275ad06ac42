// What the image functions of stdlib/ leave to the host: launches, plans, and the choice of an algorithm.
#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/mask_runs.h"
#include "runtime/builtins/processors.h"
#include "runtime/builtins/ranked_median.h"
#include "runtime/builtins/reshaped.h"
#include "runtime/builtins/tables.h"
#include "runtime/launch/launcher.h"

namespace qc {
namespace {

Value cell_of(std::vector<Value> items) {
  auto cell = std::make_shared<Cell>();
  cell->items = std::move(items);
  return cell;
}

using Numbers = std::vector<int64_t>;
using Offset = std::array<int64_t, max_rank>;

// The first `rank` extents, and then the channels if there are several.
Shape with_channels(const Array& array, int rank) {
  Shape shape = visible_shape(array);
  const int64_t channels = shape.count_from(rank);
  if (channels > std::numeric_limits<int32_t>::max())
    fail("an array of size {} has too many channels", shape.text());
  std::fill(shape.extents.begin() + rank, shape.extents.end(), 1);
  shape.rank = rank;
  if (channels != 1) shape.extents[shape.rank++] = channels;
  return shape;
}

// _parallel_leading(rank, `arrays...', `others..., kernel'[, grid]) launches a kernel that sees each of the
// arrays with_channels(). The grid is the shape of the first, but for the first extents that are given.
Results parallel_leading(const Call& call) {
  const auto rank = static_cast<int>(call.integer(0));
  const ReshapedLaunch launch(call, 1, [&](const Array& array) { return with_channels(array, rank); });
  Shape grid = launch.first_shape();
  if (call.count() > 3) {
    const Shape given(whole_numbers(call, 3));
    std::copy_n(given.extents.begin(), given.rank, grid.extents.begin());
    grid.rank = std::max(grid.rank, given.rank);
  }
  return call.context.launcher().launch({grid, std::nullopt}, launch.values(), call.location);
}

// A mask as offsets from its centre, reflected if `sign` is -1.
struct Offsets {
  Array& mask;
  Numbers centre;
  int64_t sign;

  int last() const { return mask.rank() - 1; }
  int64_t columns() const { return mask.shape()[last()]; }

  // Rows and columns count in the mask as reflected.
  Offset at(int64_t row, int64_t column) const {
    Offset offset{};
    int64_t index = row * columns() + column;
    if (sign < 0) index = mask.count() - 1 - index;
    for (int d = last(); d >= 0; index /= mask.shape()[d--])
      offset[d] = sign * (index % mask.shape()[d] - centre[d]);
    return offset;
  }

  // Without the elements that reach no pixel of an image of size `area`.
  std::vector<MaskRun> runs(const Numbers& area) const {
    const ArrayPtr weights = converted(mask, Type::C64);
    const std::span items = samples<std::complex<double>>(*weights);
    std::vector<MaskRun> runs;
    for (int64_t index = 0; index < mask.count(); ++index) {
      if (items[sign > 0 ? index : mask.count() - 1 - index] == 0.0) continue;
      const auto row = static_cast<int>(index / columns());
      const auto column = static_cast<int>(index % columns());
      const Offset offset = at(row, column);
      if (!std::equal(area.begin(), area.end(), offset.begin(),
                      [](int64_t extent, int64_t step) { return std::abs(step) < extent; }))
        continue;
      if (runs.empty() || runs.back().row != row || runs.back().column + runs.back().length != column)
        runs.push_back({row, column, 0});
      ++runs.back().length;
    }
    return runs;
  }
};

// [corner, extents, groups] = _plan_mask(mask, centre, sign, area) gives the box around the mask's offsets,
// and a cell of `length, starts' as group_runs() makes them, measured from the corner. It is empty for a full
// box. The mask has a dimension for each item of the centre.
Results plan_mask(const Call& call) {
  const ArrayPtr mask = call.array(0);
  const Offsets offsets{*mask, vector_argument(call, 1), call.integer(2)};
  std::vector<MaskRun> runs = offsets.runs(vector_argument(call, 3));
  const int rank = mask->rank();
  Numbers corner(rank, runs.empty() ? 0 : std::numeric_limits<int64_t>::max());
  Numbers ends(rank, runs.empty() ? 1 : std::numeric_limits<int64_t>::min());
  int64_t count = 0;
  for (const MaskRun& run : runs) {
    const Offset start = offsets.at(run.row, run.column);
    for (int d = 0; d < rank; ++d) {
      corner[d] = std::min(corner[d], start[d]);
      ends[d] = std::max(ends[d], start[d] + (d == rank - 1 ? run.length : 1));
    }
    count += run.length;
  }
  Numbers extents(rank);
  std::ranges::transform(ends, corner, extents.begin(), std::minus());
  std::vector<Value> groups;
  if (count < Shape(extents).count() || count == 1) {
    for (const RunGroup& group : group_runs(std::move(runs), threshold::taps_for_a_group())) {
      auto starts = std::make_shared<Array>(Type::I32, Shape{std::ssize(group.starts), rank});
      int32_t* item = writable_samples<int32_t>(*starts).data();
      for (const auto [row, column] : group.starts) {
        const Offset start = offsets.at(row, column);
        for (int d = 0; d < rank; ++d) *item++ = static_cast<int32_t>(start[d] - corner[d]);
      }
      groups.push_back(cell_of({Number::of_count(group.length), starts}));
    }
  }
  return {vector_of_counts(corner), vector_of_counts(extents), cell_of(std::move(groups))};
}

// _suits_ranks(x, radii): whether _median_by_ranks(x, radii) is the quickest.
Results suits_ranks(const Call& call) {
  const ArrayPtr image = call.array(0);
  const Numbers radii = whole_numbers(call, 1);
  const bool has_bytes = byte_size(image->type()) == 1;
  const auto on_gpu = has_bytes ? threshold::ranked_radius_of_bytes_on_gpu : threshold::ranked_radius_on_gpu;
  const auto on_cpu = has_bytes ? threshold::ranked_radius_of_bytes : threshold::ranked_radius;
  // Of the largest square that kernels take.
  const int64_t side = 2 * (runs_on_gpu(call.context) ? on_gpu() : on_cpu()) - 1;
  int64_t count = 1;
  for (const int64_t radius : radii) count *= 2 * radius + 1;
  return {Number::of_integer(count > side * side && ranked_tiles_fit(*image, radii))};
}

Results ranked_median(const Call& call) {
  return {median_by_ranks(call.context, *call.array(0), whole_numbers(call, 1))};
}

// _repays_padding(x, mask, centre, area): whether to filter a copy of x that has margins. Where only a few
// pixels are near the border, or the margins would dwarf the image, the copy is not worth its memory.
Results repays_padding(const Call& call) {
  constexpr double least_share = 1.0 / 16;
  constexpr double most_growth = 8;
  const Shape image = visible_shape(*call.array(0));
  const Shape mask = call.array(1)->shape();
  const Numbers centre = vector_argument(call, 2);
  const Numbers area = vector_argument(call, 3);
  auto pixels = static_cast<double>(image.count_from(mask.rank));
  double inner = pixels;
  double padded = pixels;
  for (int d = 0; d < mask.rank; ++d) {
    const int64_t end = std::min(area[d], image[d] - mask[d] + 1 + centre[d]);
    pixels *= static_cast<double>(area[d]);
    inner *= static_cast<double>(std::max<int64_t>(end - std::max<int64_t>(centre[d], 0), 0));
    padded *= static_cast<double>(area[d] + mask[d] - 1);
  }
  const double border_taps = (pixels - inner) * static_cast<double>(mask.count());
  return {
      Number::of_integer(border_taps >= static_cast<double>(threshold::border_taps_to_pad()) &&
                         border_taps >= padded * static_cast<double>(threshold::border_taps_for_a_copy()) &&
                         pixels - inner >= least_share * pixels && padded <= most_growth * pixels &&
                         !runs_on_gpu(call.context))};
}

// How one dimension is cut into overlapping tiles, each of which gives `step` results.
struct Cut {
  int64_t length, step, count;
  double cost;  // Of an item, relative to that in a long tile whose length is a power of two.
};

// The cuts that give `wanted` results, into lengths that transform quickly. If one tile is at least
// `wrapping` long, its margins can share their zeros.
std::vector<Cut> cuts_of(int64_t wanted, int64_t taps, int64_t wrapping) {
  constexpr double overhead_of_a_line = 16;
  constexpr double growth_with_length = 0.2;  // As long transforms leave the cache.
  if (taps == 1) return {{1, 1, wanted, 1}};
  std::vector<Cut> cuts;
  for (const int64_t odd : {1, 3, 5, 7, 9}) {
    for (int64_t length = 2 * odd; length < 2 * (wanted + taps); length *= 2) {
      if (length < taps) continue;
      const int64_t step = length >= wrapping ? wanted : length - taps + 1;
      const auto items = static_cast<double>(length);
      // Unless it may measure, FFTW makes poor plans for long multiples of 3.
      const double cost_of_factors = odd == 1 ? 1 : odd % 3 == 0 && length > 128 ? 1.3 : 1.08;
      cuts.push_back(
          {length, step, divide_up(wanted, step),
           cost_of_factors * (1 + overhead_of_a_line / items) * std::pow(items, growth_with_length)});
    }
  }
  return cuts;
}

// How many items go through the transforms and back. A page holds two tiles, and the mask's goes one way.
double transformed_items(const std::vector<Cut>& cuts, int64_t channels) {
  auto tiles = static_cast<double>(channels);
  double items = 1;
  for (const Cut& cut : cuts) {
    tiles *= static_cast<double>(cut.count);
    items *= static_cast<double>(cut.length);
  }
  return (2 * std::ceil(tiles / 2) + 1) * items;
}

// One of the choices for each dimension. Each is improved in turn, which comes near enough to the best.
std::vector<Cut> cheapest_cuts(const std::vector<std::vector<Cut>>& choices, int64_t channels) {
  constexpr int rounds = 3;
  std::vector<Cut> cuts(choices.size());
  std::ranges::transform(choices, cuts.begin(), [](const std::vector<Cut>& all) { return all.front(); });
  for (size_t turn = 0; turn < rounds * cuts.size(); ++turn) {
    const size_t d = turn % cuts.size();
    cuts[d] = std::ranges::min(choices[d], {}, [&](const Cut& cut) {
      cuts[d] = cut;
      return transformed_items(cuts, channels) * cut.cost;
    });
  }
  return cuts;
}

int64_t taps_for_a_transform(Context& context) {
  if (context.launcher().device().kind() == Device::Kind::Cuda) return threshold::taps_for_cufft();
  return runs_on_gpu(context) ? threshold::taps_for_fourier_kernels() : threshold::taps_for_fftw();
}

// [tile, step, batch] = _plan_fourier_filter(result, x, mask, centre, has_zeros_outside) gives the size of
// the tiles in which to filter by transforms, how far apart they lie, and how many pages to transform
// together. That is 0 if plain sums are quicker or more accurate.
Results plan_fourier_filter(const Call& call) {
  const ArrayPtr result = call.array(0);
  const Shape area = visible_shape(*result);
  const Shape image = visible_shape(*call.array(1));
  const Shape mask = call.array(2)->shape();
  const Numbers centre = vector_argument(call, 3);
  const int64_t channels = area.count_from(mask.rank);
  const double plain_work = static_cast<double>(result->count()) * static_cast<double>(mask.count());
  Numbers tile;
  Numbers steps;
  int64_t batch = 0;
  // The pages take one more dimension.
  if (result->type() == Type::F32 && result->count() > 0 && mask.rank < max_rank &&
      plain_work >= static_cast<double>(threshold::fourier_filter_work() * channels) &&
      kernels_have_doubles(call.context)) {
    std::vector<std::vector<Cut>> choices;
    for (int d = 0; d < mask.rank; ++d) {
      const int64_t padded = area[d] + mask[d] - 1;
      const bool may_wrap = call.integer(4) != 0 && centre[d] >= 0 && centre[d] < mask[d];
      choices.push_back(
          cuts_of(area[d], mask[d], may_wrap ? std::max(image[d] + centre[d], padded - centre[d]) : padded));
    }
    const std::vector<Cut> cuts = cheapest_cuts(choices, channels);
    for (const Cut& cut : cuts) {
      tile.push_back(cut.length);
      steps.push_back(cut.step);
    }
    const int64_t bytes =
        runs_on_gpu(call.context) ? threshold::gpu_fourier_batch_bytes() : threshold::fourier_batch_bytes();
    if (transformed_items(cuts, channels) * static_cast<double>(taps_for_a_transform(call.context)) <
        plain_work)
      batch = std::max<int64_t>(1, bytes / (Shape(tile).count() * byte_size(Type::C64)));
  }
  return {vector_of_counts(tile), vector_of_counts(steps), Number::of_count(batch)};
}

}  // namespace

Builtins image_builtins() {
  static constexpr Builtin table[] = {
      {"_plain_mask_count", 0, 0, give<threshold::plain_mask_count>},
      {"_window_taps", 0, 0, give<threshold::window_taps>},
      {"_tall_window", 0, 0, give<threshold::tall_window>},
      {"_always_plain_taps", 0, 0, give<threshold::always_plain_taps>},
      {"_slab_count", 0, 0, give<threshold::slab_count>},
      {"_taps_across_planes", 0, 0, give<threshold::taps_across_planes>},
      {"_runs_on_gpu", 0, 0,
       [](const Call& call) -> Results { return {Number::of_integer(runs_on_gpu(call.context))}; }},
      {"_parallel_leading", 3, 4, parallel_leading},
      {"_plan_mask", 4, 4, plan_mask},
      {"_suits_ranks", 2, 2, suits_ranks},
      {"_median_by_ranks", 2, 2, ranked_median},
      {"_repays_padding", 4, 4, repays_padding},
      {"_plan_fourier_filter", 5, 5, plan_fourier_filter},
  };
  return table;
}

}  // namespace qc
