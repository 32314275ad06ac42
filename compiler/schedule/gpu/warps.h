// What the threads of a warp can do together, on a device that has shuffles.
#pragma once

#include "compiler/ir/builder.h"

namespace qc::gpu {

// Of a value in each of some threads: the total of the earlier threads, and that of all.
struct Scanned {
  ir::Value before, total;
};

// The `width` neighbouring threads that `thread` is one of. All of them must make each call.
class WarpPart {
 public:
  WarpPart(ir::Builder& builder, ir::Value thread, int width);

  Scanned scan(ir::Op combine, ir::Value value);
  // The same for a condition that counts 1 where it holds.
  Scanned count(ir::Value condition);
  void barrier();

 private:
  ir::Value from(ir::Value place, ir::Value value);

  ir::Builder& b;
  int width_;
  ir::Value place_, lane_, members_;
};

}  // namespace qc::gpu
