// Keeps 8- and 16-bit pixels in lanes of their own width, so that a register holds two or four times as many.
//
// The IR computes in I32. Where a value's range fits a narrower type, that type holds it exactly. A sum of
// nine bytes, say, lies in 0..2295 and needs 16 bits, and the greatest of them needs 8.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

class LaneTypes {
 public:
  // Narrows the I32 values that have at least `least_lanes` lanes.
  LaneTypes(const ir::Kernel& kernel, int least_lanes);

  // The narrowest type that holds the value.
  Type held(ir::Value value) const;
  // The type in which a pure operation on I32 operands gives the same result.
  Type working(const ir::Inst& inst) const;

 private:
  bool may_narrow(ir::Value value) const { return value.type == Type::I32 && value.lanes >= least_lanes_; }
  ir::Interval range(ir::Value value) const;
  ir::Interval tightened(ir::Value value, ir::Interval range) const;
  void follow(const ir::Block& block);
  void follow_loop(const ir::Inst& inst);
  void admit(ir::Value carried, ir::Interval range);

  const ir::Kernel& kernel_;
  int least_lanes_;
  std::vector<std::optional<ir::Interval>> ranges_;
  bool has_widened_ = false;
};

// The bytes that each position of a row needs in a register: 1, 2, or 4 for anything else. `kernel` is flat
// and says what one position does.
int lane_bytes(const ir::Kernel& kernel);

}  // namespace qc::schedule::cpu
