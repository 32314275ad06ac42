// The order in which positions run. A turn is one position running up to its next barrier or its end; a round
// is a turn for each position of a block. A kernel without blocks has blocks of one position.
#pragma once

#include "compiler/analysis/race.h"
#include "runtime/devices/reference/bytecode.h"

namespace qc::reference {

using analysis::Coordinates;

class Turns {
 public:
  Turns(const Bytecode& kernel, std::span<const Number> params, analysis::PositionNamer namer);

  int64_t block_count() const { return blocks_.count(); }
  int64_t block_size() const { return block_.count(); }

  void start_block();
  void start_round() { round_start = current; }

  Coordinates block_position(int64_t turn) const;
  Coordinates position(int64_t turn) const;
  int64_t rank(int64_t turn) const;  // Of its position, in row-major order.
  std::string position_text(int64_t turn) const {
    return analysis::position_text(kernel_, position(turn), namer_);
  }

  int64_t current = 0;
  int64_t round_start = 0;
  int64_t block_start = 0;

 private:
  const Bytecode& kernel_;
  analysis::PositionNamer namer_;
  Shape block_;
  Shape blocks_;
  std::vector<int64_t> block_starts_;  // Only with barriers; otherwise each block takes one round.
};

}  // namespace qc::reference
