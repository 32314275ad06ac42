// What is said of a field that cannot be used: one wording for the checker, the interpreter and the compiler.
#pragma once

#include "compiler/support/error.h"
#include "compiler/syntax/ast.h"

namespace qc {

// Also of `nullptr`.
Diagnostic explain_missing_field(const ast::Class& owner, const std::string& field);
Diagnostic explain_missing_method(const ast::Class& owner, const std::string& name,
                                  std::vector<std::string> methods);
Diagnostic explain_constant_field(const ast::Class& owner, const std::string& field);
// Of `p.mass[i] = ...`.
Diagnostic explain_lost_column_write(const ast::Expr& field);
// A warning, for a call that changes an instance which nothing else can see.
Diagnostic explain_changed_copy(const std::string& function);

// The index of the field. Throws if there is none.
int field_index(const ast::Class& owner, const std::string& field);

// "a particle"
std::string with_article(const std::string& noun);

// Whether a field of this type holds its numbers itself, rather than sharing them with other names.
inline bool is_held_by_value(const ast::TypeSpec& type) {
  return type.kind == ast::TypeSpec::Kind::Number || type.length > 0;
}

inline bool is_method(const ast::Function& function) {
  return !function.parameters.empty() && function.parameters[0].name == "self" && !function.constructs;
}

}  // namespace qc
