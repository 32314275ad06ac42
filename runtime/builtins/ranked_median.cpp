// The image is cut into tiles, and the pixels that a tile's windows cover are sorted once. After that the
// element type no longer matters: a window's median is the middle one of those sorted pixels that lie in it.
//
// The sorted list is cut into blocks. Each column of the tile remembers the block that held its last median,
// and how many of its window's pixels come before that block. When the windows move down, one row leaves and
// one enters, and comparing their blocks with that one puts the count right. The new median is then seldom
// more than a few blocks away. Both steps are loops of a fixed length over small integers, which become
// vector code.
//
// A tile lies in the two dimensions with the largest radii. What a window covers in the others are its
// layers. The tile holds the layers of a row as so many rows, and the windows move down by all of them at
// once.
#include "runtime/builtins/ranked_median.h"

#include <algorithm>
#include <numeric>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/processors.h"
#include "runtime/core/console.h"
#include "runtime/order/keys.h"

namespace qc {
namespace {

constexpr int block_length = 32;
constexpr int columns_at_once = 32;
constexpr uint16_t nowhere = 0xFFFF;

struct Box {
  int top, left, rows, columns;
};

struct Place {
  uint16_t row, column;
};

struct alignas(64) Block {
  std::array<uint16_t, block_length> rows, columns;
};

// Which pixels of a block lie in a window, as a byte each. A product with `ones` holds running sums of bytes.
class Members {
 public:
  Members(const Block& block, const Box& window) {
    // With 0x8000 added, a signed comparison does for an unsigned one, which SSE2 lacks.
    const auto is_within = [](uint16_t place, int first, int count) {
      return static_cast<int16_t>(place - (first + 0x8000)) < static_cast<int16_t>(count - 0x8000);
    };
    std::array<uint8_t, block_length> flags{};
    for (int k = 0; k < block_length; ++k) {
      flags[k] = static_cast<uint8_t>(is_within(block.rows[k], window.top, window.rows)) &
                 static_cast<uint8_t>(is_within(block.columns[k], window.left, window.columns));
    }
    words_ = std::bit_cast<Words>(flags);
  }

  int count() const { return static_cast<int>((words_[0] + words_[1] + words_[2] + words_[3]) * ones >> 56); }

  // Where in the block the member is that has `skipped` others before it.
  int find(int skipped) const {
    uint64_t before =
        0x7F - skipped;  // So that the top bit of a running sum tells that the member is passed.
    uint64_t passed = 0;
    for (const uint64_t word : words_) {
      const uint64_t sums = (word + before) * ones;
      passed += sums >> 7 & ones;
      before = sums >> 56;
    }
    return block_length - static_cast<int>(passed * ones >> 56);
  }

 private:
  using Words = std::array<uint64_t, block_length / 8>;
  static constexpr uint64_t ones = 0x0101010101010101;

  Words words_;
};

// The windows of one row of a tile. Index numbers the blocks.
template <class Index>
class Windows {
 public:
  // `tile` is what the windows cover, and `place_of` gives its pixels in ascending order.
  template <class PlaceOf>
  void start(const Box& tile, const Box& window, PlaceOf place_of) {
    window_ = window;
    top_ = 0;
    count_ = tile.columns - window.columns + 1;
    pitch_ = tile.columns + columns_at_once;
    const int pixels = tile.rows * tile.columns;
    blocks_.resize(pixels / block_length + 1);
    blocks_.back().rows.fill(nowhere);
    block_at_.resize(static_cast<size_t>(tile.rows) * pitch_);
    for (size_t rank = 0; rank < static_cast<size_t>(pixels); ++rank) {
      const Place place = place_of(rank);
      blocks_[rank / block_length].rows[rank % block_length] = place.row;
      blocks_[rank / block_length].columns[rank % block_length] = place.column;
      block_at_[place.row * pitch_ + place.column] = static_cast<Index>(rank / block_length);
    }
    pivots_.assign(count_ + columns_at_once, 0);
    below_.assign(count_ + columns_at_once, 0);
    medians_.resize(count_);
  }

  // The ranks of the medians of the windows whose top is `row`. Rows are asked for in order.
  const std::vector<int>& medians(int row) {
    while (top_ < row) move_down(++top_);
    for (int column = 0; column < count_; ++column) {
      if (row == 0 && column > 0) move_right(column);
      medians_[column] = seek({row, column, window_.rows, window_.columns});
    }
    return medians_;
  }

 private:
  void move_right(int column) {
    const Index pivot = pivots_[column] = pivots_[column - 1];
    below_[column] = below_[column - 1];
    for (int row = 0; row < window_.rows; ++row) {
      const Index* const leaving = &block_at_[row * pitch_ + column - 1];
      below_[column] += (leaving[window_.columns] < pivot) - (*leaving < pivot);
    }
  }

  void move_down(int row) {
    for (int first = 0; first < count_; first += columns_at_once) {
      const Index* leaving = &block_at_[(row - 1) * pitch_ + first];
      const Index* entering = leaving + window_.rows * pitch_;
      const Index* const pivots = &pivots_[first];
      std::array<Index, columns_at_once> gains{};
      for (int l = 0; l < window_.columns; ++l, ++leaving, ++entering) {
        for (int k = 0; k < columns_at_once; ++k)
          gains[k] = static_cast<Index>(gains[k] + (entering[k] < pivots[k]) - (leaving[k] < pivots[k]));
      }
      for (int k = 0; k < columns_at_once; ++k) below_[first + k] += gains[k];
    }
  }

  int seek(const Box& window) {
    const int half = window.rows * window.columns / 2;
    int pivot = pivots_[window.left];
    int below = below_[window.left];
    const bool goes_down = below > half;
    for (const int step = goes_down ? -1 : 1;; pivot += step) {
      const Members members(blocks_[pivot - goes_down], window);
      const int beyond = below + step * members.count();
      if ((beyond > half) != goes_down) {
        pivots_[window.left] = static_cast<Index>(pivot -= goes_down);
        below_[window.left] = std::min(below, beyond);
        return pivot * block_length + members.find(half - std::min(below, beyond));
      }
      below = beyond;
    }
  }

  Box window_{};
  int top_ = 0;
  int count_ = 0;
  int64_t pitch_ = 0;
  std::vector<Block> blocks_;
  std::vector<Index> block_at_;
  std::vector<Index> pivots_;
  std::vector<int> below_;
  std::vector<int> medians_;
};

int64_t mirrored(int64_t index, int64_t extent) {
  if (index >= 0 && index < extent) return index;
  const int64_t period = std::max<int64_t>(2 * extent - 2, 1);
  const int64_t place = std::abs(index) % period;
  return std::min(place, period - place);
}

// `extent` in equal parts of at most `longest`.
int even_part(int64_t extent, int64_t longest) {
  const int64_t parts = divide_up(extent, longest);
  return static_cast<int>(divide_up(extent, parts));
}

struct Axis {
  int64_t extent, stride;
  int radius;

  int side() const { return 2 * radius + 1; }
  int64_t offset(int64_t index) const { return mirrored(index, extent) * stride; }
  // A larger tile sorts fewer pixels twice, but has more that are not in the window to pass over.
  int tile() const { return even_part(extent, threshold::least_ranked_tile() * (1 + radius / 16)); }
  int64_t tiles() const { return divide_up(extent, tile()); }
};

// An image that is not empty, as planes of rows and columns.
struct Planes {
  Axis down{}, across{};
  std::vector<Axis> others;
  int64_t count = 1;
  int64_t layers = 1;

  Planes(const Array& image, std::span<const int64_t> radii) {
    const Shape shape = visible_shape(image);
    for (int d = 0; d < shape.rank; ++d)
      others.push_back(
          {shape[d], shape.count_from(d + 1), d < std::ssize(radii) ? static_cast<int>(radii[d]) : 0});
    std::ranges::stable_sort(others, {},
                             [](const Axis& axis) { return std::pair(axis.radius, axis.tile() > 4); });
    for (Axis* const axis : {&across, &down}) {
      *axis = others.back();
      others.pop_back();
    }
    if (down.stride < across.stride) std::swap(down, across);
    for (const Axis& axis : others) {
      count *= axis.extent;
      layers *= axis.side();
    }
  }

  int64_t tile_rows() const { return (down.tile() + 2 * down.radius) * layers; }
  int64_t tile_pixels() const { return tile_rows() * (across.tile() + 2 * across.radius); }

  // Where a layer of the windows of a plane starts. The middle one is the plane itself.
  int64_t start(int64_t plane, int64_t layer) const {
    int64_t offset = 0;
    for (const Axis& axis : others) {
      offset += axis.offset(plane % axis.extent + layer % axis.side() - axis.radius);
      plane /= axis.extent;
      layer /= axis.side();
    }
    return offset;
  }
};

// One thread's work on an image whose elements have as many bits as Key.
template <class Key, class Index>
class TileFilter {
 public:
  TileFilter(Array& image, Array& result, const Planes& planes)
      : from_(samples<Key>(image).data()),
        to_(writable_samples<Key>(result).data()),
        planes_(planes),
        coding_(image.type()) {}

  void filter(const Box& area, int64_t plane) {
    const Axis down = planes_.down;
    const Axis across = planes_.across;
    const auto layers = static_cast<int>(planes_.layers);
    const Box tile{area.top - down.radius, area.left - across.radius, (area.rows + 2 * down.radius) * layers,
                   area.columns + 2 * across.radius};
    read(tile, plane);
    sort();
    windows_.start(tile, {0, 0, down.side() * layers, across.side()},
                   [pixels = pixels_.data()](size_t rank) { return pixels[rank].place; });
    Key* const corner =
        to_ + planes_.start(plane, layers / 2) + down.offset(area.top) + across.offset(area.left);
    for (int row = 0; row < area.rows; ++row) {
      poll_interrupt();
      for (Key* to = corner + row * down.stride; const int rank : windows_.medians(row * layers)) {
        *to = coding_.bits(pixels_[rank].key);
        to += across.stride;
      }
    }
  }

 private:
  struct Pixel {
    Key key;  // Ordered as the values are.
    Place place;
  };

  // Equal values stay in the order of their columns, so that in a flat area the median moves by only one
  // rank.
  void read(const Box& tile, int64_t plane) {
    starts_.resize(tile.rows);
    for (int64_t layer = 0; layer < planes_.layers; ++layer) {
      const int64_t start = planes_.start(plane, layer);
      for (int64_t row = layer, index = tile.top; row < tile.rows; row += planes_.layers)
        starts_[row] = start + planes_.down.offset(index++);
    }
    pixels_.resize(static_cast<size_t>(tile.rows) * tile.columns);
    Pixel* pixel = pixels_.data();
    for (int column = 0; column < tile.columns; ++column) {
      const Key* const from = from_ + planes_.across.offset(int64_t{tile.left} + column);
      for (uint16_t row = 0; const int64_t start : starts_)
        *pixel++ = {coding_.key(from[start]), {row++, static_cast<uint16_t>(column)}};
    }
  }

  // By one byte after another, from the lowest.
  void sort() {
    spare_.resize(pixels_.size());
    for (size_t shift = 0; shift < 8 * sizeof(Key); shift += 8) {
      const auto digit = [shift](const Pixel& pixel) { return pixel.key >> shift & 0xFF; };
      std::array<uint32_t, 256> next{};
      for (const Pixel& pixel : pixels_) ++next[digit(pixel)];
      if (next[digit(pixels_.front())] == pixels_.size()) continue;
      std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
      for (Pixel* const sorted = spare_.data(); const Pixel& pixel : pixels_)
        sorted[next[digit(pixel)]++] = pixel;
      pixels_.swap(spare_);
    }
  }

  const Key* from_;
  Key* to_;
  Planes planes_;
  order::Coding<Key> coding_;
  std::vector<int64_t> starts_;
  std::vector<Pixel> pixels_, spare_;
  Windows<Index> windows_;
};

template <class Key>
void filter_tiles(Context& context, Array& image, Array& result, const Planes& planes) {
  const int rows = planes.down.tile();
  const int columns = planes.across.tile();
  const int64_t across = planes.across.tiles();
  const cpu::Team threads =
      host_team(context, image.count() * std::max(planes.down.radius, planes.across.radius) * planes.layers);
  const auto run = [&]<class Index>(Index) {
    std::vector filters(threads.size(), TileFilter<Key, Index>(image, result, planes));
    threads.run(planes.down.tiles() * across * planes.count, [&](int64_t chunk, int thread) {
      const int64_t tile = chunk / planes.count;
      Box area{static_cast<int>(tile / across * rows), static_cast<int>(tile % across * columns), 0, 0};
      area.rows = std::min(rows, static_cast<int>(planes.down.extent) - area.top);
      area.columns = std::min(columns, static_cast<int>(planes.across.extent) - area.left);
      filters[thread].filter(area, chunk % planes.count);
    });
  };
  planes.tile_pixels() > threshold::narrow_ranked_pixels() ? run(int32_t{}) : run(int16_t{});
}

}  // namespace

bool ranked_tiles_fit(const Array& image, std::span<const int64_t> radii) {
  constexpr int64_t most_pixels = 1 << 26;
  if (image.count() == 0) return true;
  const Planes planes(image, radii);
  return planes.tile_rows() < nowhere && planes.tile_pixels() / planes.tile_rows() < nowhere &&
         planes.tile_pixels() <= most_pixels;
}

ArrayPtr median_by_ranks(Context& context, Array& image, std::span<const int64_t> radii) {
  auto result = std::make_shared<Array>(image.type(), image.shape());
  result->widens = image.widens;
  if (image.count() == 0) return result;
  const Planes planes(image, radii);
  switch (byte_size(image.type())) {
    case 1: filter_tiles<uint8_t>(context, image, *result, planes); break;
    case 2: filter_tiles<uint16_t>(context, image, *result, planes); break;
    case 4: filter_tiles<uint32_t>(context, image, *result, planes); break;
    default: filter_tiles<uint64_t>(context, image, *result, planes);
  }
  return result;
}

}  // namespace qc
