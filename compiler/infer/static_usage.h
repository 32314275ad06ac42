// What the way in which code uses a variable says of its type.
#pragma once

#include "compiler/sema/program.h"

namespace qc::lower {

struct Usage {
  Location first;
  int rank = 0;             // By how it is indexed; 0 if it is not.
  bool has_fields = false;  // It, or an element of it.

  // Only a deep search sets these.
  bool is_called = false;
  bool is_list = false;                     // It is measured, reduced or looped over.
  bool is_whole = false;                    // It is a bound, an index or a size.
  const ast::TypeSpec* declared = nullptr;  // By a function to which it is passed.
};

// With a program, the search is deep: it also follows calls and the variables that hold positions.
Usage find_usage(const ast::Function& function, int slot, int grid_rank, Program* program);

}  // namespace qc::lower
