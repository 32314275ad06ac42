// Bounds as code, for a box of positions that is known only when the kernel runs.
//
// A value that rises or falls with each coordinate has its extremes at the corners of the box. So its least
// value is the same expression with each position replaced by the right corner, and each loop counter by the
// right end of its loop. The expression is written in 64 bits, and holds only if the 32-bit original did not
// wrap. That is itself a condition on the corners, which each bound carries along. A value that follows no
// such rule, as a loaded one, falls back on its interval.
#pragma once

#include <unordered_map>

#include "compiler/ir/builder.h"

namespace qc::analysis {

class CornerBounds {
 public:
  // `kernel` may still be growing.
  explicit CornerBounds(const ir::Kernel& kernel);

  // All values here are I64, and belong to `corners`.
  struct Bound {
    ir::Value value;
    ir::Values needs;   // It holds if none of these is negative.
    int64_t slack = 0;  // How far it may be from the true extreme, through intervals that stand in.
  };
  // Of `a` less `b`. Nothing unless both are I32, or I64 that follow from such.
  std::optional<Bound> least_difference(ir::Value a, ir::Value b);

  bool is_uniform(ir::Value value);  // The same throughout a launch.
  bool moves(ir::Value value);       // It is computed from a position.

  // Its positions are the coordinates of the box's first corner and then those of its last.
  ir::Builder corners;

 private:
  struct Ends {
    Bound low, high;
  };
  struct Facts {
    bool is_uniform = true;
    bool moves = false;
    ir::Value copy;
  };
  // The value is the sum of `form`, if nothing in `needs` is negative.
  struct Sum {
    ir::Affine form;
    ir::Values needs;
  };

  Facts& facts(ir::Value value);
  ir::Value copy_uniform(ir::Value value);
  std::optional<Sum> as_sum(ir::Value value);
  std::optional<Bound> least(const Sum& sum, int64_t sign);
  std::optional<Ends> ends(ir::Value value);
  std::optional<Ends> term_ends(ir::Value term);
  std::optional<Ends> ends_from_operands(ir::Value term);
  void need(ir::Values& needs, ir::Value margin) const;
  void need_int(ir::Values& needs, ir::Value low, ir::Value high);

  const ir::Kernel& kernel_;
  std::vector<Facts> facts_;  // By id.
  std::unordered_map<int, std::optional<Ends>> ends_;
  int depth_ = 0;
};

}  // namespace qc::analysis
