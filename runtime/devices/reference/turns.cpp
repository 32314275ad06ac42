#include "runtime/devices/reference/turns.h"

#include <algorithm>

namespace qc::reference {
namespace {

Coordinates unflatten(int64_t offset, const Shape& shape) {
  Coordinates coordinates{};
  for (int d = shape.rank - 1; d >= 0 && offset > 0; --d) {
    coordinates[d] = offset % shape[d];
    offset /= shape[d];
  }
  return coordinates;
}

}  // namespace

Turns::Turns(const Bytecode& kernel, std::span<const Number> params) : has_barrier_(kernel.has_barrier) {
  block_.rank = blocks_.rank = static_cast<int>(kernel.grid.size());
  for (int d = 0; d < blocks_.rank; ++d) {
    block_.extents[d] = kernel.block.empty() ? 1 : kernel.block[d];
    blocks_.extents[d] = kernel.grid[d].evaluate(params) / block_[d];
  }
}

void Turns::start_block() {
  block_start = current;
  if (has_barrier_) block_starts_.push_back(current);
}

Coordinates Turns::block_position(int64_t turn) const { return unflatten(turn % block_size(), block_); }

Coordinates Turns::position(int64_t turn) const {
  const int64_t block = has_barrier_
                            ? std::ranges::upper_bound(block_starts_, turn) - block_starts_.begin() - 1
                            : turn / block_size();
  Coordinates position = block_position(turn);
  const Coordinates block_index = unflatten(block, blocks_);
  for (int d = 0; d < blocks_.rank; ++d) position[d] += block_index[d] * block_[d];
  return position;
}

std::string Turns::position_text(int64_t turn) const {
  const Coordinates coordinates = position(turn);
  const std::string text = index_text(std::span(coordinates).first(std::max(blocks_.rank, 1)));
  return blocks_.rank > 1 ? "[" + text + "]" : text;
}

std::string index_text(std::span<const int64_t> index) {
  std::string text;
  for (int64_t item : index) text += (text.empty() ? "" : ",") + std::to_string(item);
  return text;
}

}  // namespace qc::reference
