// The part of the vectoriser that loads and stores. It finds the cheapest way to the elements that the lanes
// want: whole vectors, vectors that are then permuted, or one element after another.
#pragma once

#include "compiler/analysis/bounds.h"
#include "compiler/ir/dependence.h"
#include "compiler/ir/rewriter.h"

namespace qc::schedule::cpu {

class VectorAccess : public ir::Rewriter {
 public:
  VectorAccess(const ir::Kernel& kernel, ir::Builder& builder);

 protected:
  // The innermost loop that all lanes go through together, and which lanes entered it.
  struct Loop {
    const ir::Block* body = nullptr;
    ir::Value mask;
  };

  ir::Value wide(ir::Value value) { return b.broadcast(value, width_); }
  ir::Value any(ir::Value condition) { return b.op(ir::Op::Any, condition); }
  ir::Value all_active(ir::Value condition) {
    return condition.lanes == 1 ? condition
                                : b.op(ir::Op::Not, any(b.both(mask_, b.op(ir::Op::Not, condition))));
  }

  ir::Value load(const ir::Inst& inst);
  ir::Values store(const ir::Inst& inst);

  ir::Dependence varies_;
  ir::Value lane_;
  Loop loop_;
  int width_ = 1;
  ir::Value mask_ = ir::boolean(true);

 private:
  // Lane i is at offset first + i * stride.
  struct Run {
    ir::Value first;
    int64_t stride;
  };

  std::optional<int64_t> stride(ir::Value value) const;
  ir::Value in_first_lane(ir::Value value);
  std::optional<Run> as_run(ir::Value offsets);
  bool climbs_stairs(ir::Value value) const;
  std::optional<ir::Interval> typical(ir::Value value) const;
  bool lie_near(ir::Value offsets);
  ir::Value steady_pattern(ir::Value offsets);
  bool follows_table(ir::Value value) const;
  ir::Value varying_part(ir::Value offsets);
  ir::Value load_from_window(int buffer, ir::Value base, ir::Value offsets);
  ir::Value shared_part(ir::Value offsets);
  ir::Value gather(int buffer, ir::Value offsets, bool is_at_border = true);
  ir::Value last_start(int buffer, int64_t length, Type type);
  ir::Value load_run(const ir::Inst& inst, const Run& at);
  ir::Value load_from_first_lane(int buffer, ir::Value offsets);
  ir::Value load_from_both_ends(int buffer, ir::Value base, ir::Value offsets, bool is_likely);
  std::optional<std::pair<const ir::Inst*, ir::Value>> as_tally(ir::Value offsets);
  ir::Values store_apart(const ir::Inst& inst);

  bool is_brief_;
  analysis::Bounds guesses_{source, [this](ir::Value value) { return typical(value); }};
};

}  // namespace qc::schedule::cpu
