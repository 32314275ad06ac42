// Which of a function's variables a loop takes in and hands on.
#pragma once

#include "compiler/syntax/ast.h"

namespace qc::lower {

// Each vector has an entry for each slot of the function, which is false unless the loop names it.
struct LoopVariables {
  std::vector<bool> assigned;    // By the loop.
  std::vector<bool> read_first;  // An iteration may read it before assigning it.
  std::vector<bool> read_later;  // Code after the loop may read what the loop left.
  bool is_outermost = true;
};

// `outlive` says that a file's top-level variables can be seen after its statements end, as at a prompt.
LoopVariables loop_variables(const ast::Function& function, const ast::Stmt& loop, bool outlive);

}  // namespace qc::lower
