// Ends a thread's work soon after a position has failed, or a line could not be printed.
#pragma once

#include "compiler/schedule/cpu/schedule.h"
#include "compiler/transform/watch.h"

namespace qc::schedule::cpu {

// Whether it is a Fault that reports nothing and only ends the thread's work.
inline bool is_exit(const ir::Inst& inst) {
  return inst.op == ir::Op::Fault && inst.operands[0].is(no_failure);
}

// A `floor` is a rank below which the thread has nothing left to do.
struct Stopper {
  int buffer = -1;  // See ThreadPlan::first_failure. Without one, nothing is emitted.
  bool spares_others = false;

  // Adds the buffer to `flat`, which is `source` with its boundaries lowered, if that may have to stop.
  static Stopper add_to(ir::Kernel& flat, const ir::Kernel& source);

  explicit operator bool() const { return buffer >= 0; }
  void exit_if_failed(ir::Builder& b, ir::Value floor) const;
  // Emits a long loop of the position at `rank`.
  ir::Values watch(ir::Rewriter& r, const ir::Inst& loop, ir::Value rank, ir::Value floor) const;
  // For a kernel that is not tiled.
  ir::Kernel watch_all(const ir::Kernel& kernel) const;
};

}  // namespace qc::schedule::cpu
