// Turns what one position does into what one CPU thread does for a box of the grid.
#pragma once

#include "compiler/schedule/cpu/fetch_ahead.h"
#include "compiler/schedule/cpu/scatter.h"
#include "compiler/transform/passes.h"

namespace qc::schedule::cpu {

struct Target {
  int vector_bytes = 16;
  int registers = 16;
  bool has_device = true;  // The code runs under the cpu device, and is not exported.
};

// The positions that one pass of the inner loop covers: `rows` by `columns` vectors of `lanes`.
struct Tile {
  int lanes = 1;
  int rows = 1;
  int columns = 1;
  int border_lanes = lanes;  // Outside the interior, a pass covers one vector of so many lanes.
  int patch = 0;  // If not 0, the grid is walked in squares of this side rather than in whole rows.
  int patch_columns = patch;  // For a product, they are tall and narrow instead.
};

constexpr int64_t no_failure = std::numeric_limits<int64_t>::max();

struct ThreadPlan {
  // After the source's parameters come the first and the last coordinate of the box, for each dimension of
  // this kernel's grid. Its last buffers, one for each output, get `tile.lanes` partial results of
  // accumulator_type().
  ir::Kernel kernel;
  std::vector<int64_t> block;  // If there is one, the box counts blocks.
  Tile tile;
  bool is_turned = false;  // The grid's first dimension may not be the source's.
  int64_t work = 0;        // Roughly, the instructions for `tile.lanes` positions or one block.

  Scatter scatter;

  // Private arrays that would strain a stack have become buffers, which lie in memory that each thread needs
  // for itself.
  struct Spill {
    int buffer;
    int64_t offset;
  };
  std::vector<Spill> spills;
  int64_t spilled_bytes = 0;

  // If not -1, a buffer of one I64 that the caller keeps at the least rank that has failed, or no_failure.
  // Later positions are given up.
  int first_failure = -1;

  Fetcher fetcher;

  int words_in_a_register = 4;  // Longer vectors of I32 get narrow lanes where they can; see narrow.h.
  bool is_optimised = true;     // Else it is so long that LLVM should be quick rather than thorough.
  bool keeps_selects = false;  // Else LLVM may turn them into branches, where it expects those to be guessed.

  std::string summary;
};

inline Type accumulator_type(const ir::Output& output) {
  return is_float(output.type) && output.combine == ir::Op::Add ? Type::F64 : output.type;
}

ThreadPlan schedule(const transform::Passes& passes, const ir::Kernel& kernel, const Target& target);

}  // namespace qc::schedule::cpu
