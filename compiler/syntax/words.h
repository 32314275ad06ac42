// What single words and signs mean: literals, operators, type names and modifiers.
#pragma once

#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"

namespace qc::syntax {

struct Token;

Number number_value(const Token& token, ErrorList& errors);
std::string string_value(const Token& token);

// Of a binary operator, or of an update without its `=`.
Fn operator_fn(std::string_view sign);

std::optional<ast::TypeSpec> named_type(std::string_view name);
// With the common fixed vectors.
std::vector<std::string> type_names();
// `known` has the program's own types.
Diagnostic explain_unknown_type(const ast::TypeSpec& type, std::vector<std::string> known);
// `type` is an array.
void apply_element_type(ast::TypeSpec& type, const ast::TypeSpec& element);
void apply_modifier(ast::TypeSpec& type, const Token& modifier, ErrorList& errors);

// The comment lines directly above the line that holds `token`, without their `%`.
std::string comment_above(const Token& token);

}  // namespace qc::syntax
