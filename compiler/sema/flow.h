// What is known about a function's variables at one point of its text.
#pragma once

#include "compiler/syntax/ast.h"

namespace qc::sema {

struct Variable {
  const ast::TypeSpec* declared = nullptr;
  bool may_be_set = false;
  bool is_set = false;  // By the function itself, on every path.
  Location declared_at;
  Location disputed_at;  // A declaration on another path that gives another mode.
};

// The variable where two paths meet.
Variable merge(const Variable& a, const Variable& b);

struct Flow {
  SharedVector<Variable> variables;  // By slot.
  bool is_unreachable = false;

  Variable& operator[](int slot) {
    if (static_cast<size_t>(slot) >= variables.size()) variables.resize(slot + 1);
    return variables[slot];
  }
  Variable at(int slot) const {
    return static_cast<size_t>(slot) < variables.size() ? variables[slot] : Variable{};
  }
  void merge_with(Flow other);
};

}  // namespace qc::sema
