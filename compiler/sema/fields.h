// What is said of a field that cannot be used: one wording for the checker, the interpreter and the compiler.
#pragma once

#include <algorithm>
#include <functional>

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
Diagnostic explain_whole_update();
Diagnostic explain_other_element(const ast::Class& wanted, const std::string& given,
                                 const ast::Class* given_class);
Diagnostic explain_dynamic_class(const ast::Class& owner);
// The fix, where a value of the class `given` is refused for one of `wanted`. Empty unless they have one
// name.
std::string namesake_fix(const ast::Class* wanted, const ast::Class* given);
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

// Such functions leave the library's of their name to calls whose first argument is no instance.
template <class Functions, class Get = std::identity>
bool are_class_methods(const Functions& overloads, Get get = {}) {
  return !overloads.empty() && std::ranges::all_of(
                                   overloads,
                                   [](const ast::Function* function) {
                                     return is_method(*function) && function->parameters[0].type.of_class &&
                                            function->parameters[0].type.kind != ast::TypeSpec::Kind::Cell;
                                   },
                                   get);
}

}  // namespace qc
