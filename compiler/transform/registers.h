// Keeps variables in registers: threads them through branches and loops as SSA values.
#pragma once

#include "compiler/ir/rewriter.h"

namespace qc::transform {

// A rewriter for passes that turn some instructions into reads and writes of `variables`.
class RegisterRewriter : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;
  explicit RegisterRewriter(const Rewriter& outer) : Rewriter(outer) {}

  ir::Values variables;

 protected:
  // The variable that the instruction will assign, if any.
  virtual std::optional<size_t> assigned(const ir::Inst& inst) const = 0;
  // Rewrites an instruction that is not a branch or a loop.
  virtual ir::Values rewrite_simple(const ir::Inst& inst) = 0;

 private:
  ir::Values rewrite(const ir::Inst& inst) final;

  bool is_in_plain_region_ = false;  // One that assigns no variable, so that none inside it need be searched.
};

// Removes each private array of at most that many elements whose indices are all constant.
ir::Kernel promote_private_arrays(const ir::Kernel& kernel);

}  // namespace qc::transform
