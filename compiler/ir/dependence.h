#pragma once

#include <functional>

#include "compiler/ir/ir.h"

namespace qc::ir {

// Which values may differ between two runs of the code that differ in some seeds, through data or control.
class Dependence {
 public:
  // The results and region arguments of each instruction that `is_seed` are the seeds. Runs that go
  // `in_step`, as the lanes of a vector do, get one answer from AllAgree, and one total from a Fold or a
  // Scan.
  Dependence(const Kernel& kernel, const std::function<bool(const Inst&)>& is_seed, bool in_step = false);

  // Seeds: every coordinate, and what is loaded from memory that the kernel writes.
  static Dependence on_position(const Kernel& kernel);
  // Seeds: one coordinate; the last; the one before the last.
  static Dependence along(const Kernel& kernel, int64_t dimension);
  static Dependence along_row(const Kernel& kernel) { return along(kernel, std::ssize(kernel.grid) - 1); }
  static Dependence down_column(const Kernel& kernel) { return along(kernel, std::ssize(kernel.grid) - 2); }
  // Seeds: all but arithmetic and parameters, so the rest is the same throughout a launch.
  static Dependence within_launch(const Kernel& kernel);

  bool operator()(Value value) const { return value.id >= 0 && varies_[value.id]; }
  bool any(std::span<const Value> values) const;
  // Whether runs may take different paths through an If, For or While.
  bool diverges(const Inst& inst) const;

 private:
  void visit(const Inst& inst, bool is_seed);
  void mark(Value value, bool varies);

  std::vector<bool> varies_;
  bool changed_ = true;
};

}  // namespace qc::ir
