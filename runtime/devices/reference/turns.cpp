#include "runtime/devices/reference/turns.h"

#include <algorithm>

namespace qc::reference {

using analysis::unflatten;

Turns::Turns(const Bytecode& kernel, std::span<const Number> params, analysis::PositionNamer namer)
    : kernel_(kernel), namer_(std::move(namer)) {
  block_.rank = blocks_.rank = static_cast<int>(kernel.grid.size());
  for (int d = 0; d < blocks_.rank; ++d) {
    block_.extents[d] = kernel.block.empty() ? 1 : kernel.block[d];
    blocks_.extents[d] = kernel.grid[d].evaluate(params) / block_[d];
  }
}

void Turns::start_block() {
  block_start = current;
  if (kernel_.has_barrier) block_starts_.push_back(current);
}

Coordinates Turns::block_position(int64_t turn) const { return unflatten(turn % block_size(), block_); }

Coordinates Turns::position(int64_t turn) const {
  const int64_t block = kernel_.has_barrier
                            ? std::ranges::upper_bound(block_starts_, turn) - block_starts_.begin() - 1
                            : turn / block_size();
  Coordinates position = block_position(turn);
  const Coordinates block_index = unflatten(block, blocks_);
  for (int d = 0; d < blocks_.rank; ++d) position[d] += block_index[d] * block_[d];
  return position;
}

int64_t Turns::rank(int64_t turn) const {
  const Coordinates coordinates = position(turn);
  int64_t rank = 0;
  for (int d = 0; d < blocks_.rank; ++d) rank = rank * blocks_[d] * block_[d] + coordinates[d];
  return rank;
}

}  // namespace qc::reference
