#pragma once

#include "compiler/ir/builder.h"

namespace qc::schedule::cpu {

// In a pipeline, one stage waits for memory and the next ones only compute. So that these times overlap, a
// busy kernel prefetches a little of what its caller will need next at each of its tiles.
struct Fetcher {
  // The bytes that are still to be fetched. The kernel advances `next`.
  struct Cursor {
    int64_t next = 0;
    int64_t end = 0;
  };

  // Adds the buffers, if a tile of so many vectors of `interior` has the time.
  static Fetcher add_to(ir::Kernel& kernel, const ir::Kernel& interior, int vectors);

  explicit operator bool() const { return lines > 0; }
  void fetch(ir::Builder& b) const;

  int lines = 0;    // For each tile.
  int memory = -1;  // Buffers: any bytes, and a Cursor into them.
  int cursor = -1;
};

}  // namespace qc::schedule::cpu
