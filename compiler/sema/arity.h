// How many arguments a function takes, and how messages say so.
#pragma once

#include <string>

#include "compiler/syntax/ast.h"

namespace qc {

struct Arity {
  static constexpr int any = 1 << 20;

  int least = 0;
  int most = any;

  static Arity of(const ast::Function& function);
  bool allows(size_t count) const {
    return static_cast<int>(count) >= least && static_cast<int>(count) <= most;
  }
  std::string text() const;  // "1 to 3 arguments"
};

std::string signature(const ast::Function& function);  // "scale(x, gain : int)"

// `pos` and the block's parameters, which a launch fills in rather than takes as arguments.
bool is_launch_parameter(std::string_view name);

}  // namespace qc
