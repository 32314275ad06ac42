// What a chain of fields and indices names, before that is read or written.
#pragma once

#include "compiler/lower/arrays.h"

namespace qc::lower {

struct Place {
  Symbol value;

  // If it is a field.
  std::string name;
  const ast::Class* owner = nullptr;
  const ast::TypeSpec* type = nullptr;
  int input = -1;  // Of the field, if its object is the host's.

  // If a variable holds it: the members that lead from there.
  const ast::Expr* variable = nullptr;
  std::vector<int> route;
  // Of the instances on that way.
  bool has_other_name = false;
  std::set<Origin> origins;

  // If it is in the columns of `value`, an array of instances.
  enum class Rows : uint8_t { None, One, All };
  Rows rows = Rows::None;
  int first_column = 0;
  ir::Values indices;
  std::vector<int> dimensions;  // As in Symbol, for these indices.
  Naming naming;

  bool is_in_columns() const { return rows != Rows::None; }
  const ast::Class* of_class() const { return is_in_columns() && type ? type->of_class : value.of_class; }
};

inline void check_writable(const ast::Expr& name) {
  if (name.declared && name.declared->is_const && !name.annotation)
    fail("`{}` is 'const, so it cannot be written", name.text);
}

}  // namespace qc::lower
