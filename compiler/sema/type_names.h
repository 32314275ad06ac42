// Gives a meaning to the names of classes and aliases, and to the `T` of a generic function.
#pragma once

#include <map>

#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"

namespace qc::sema {

using TypeTable = std::map<std::string, ast::TypeSpec>;

// Adds the module's own types to `types`, lays out its classes, and looks up each name that it uses as a
// type.
void name_types(ast::Module& module, TypeTable& types, syntax::ErrorList& errors);

// Puts types in place of the names that `function` was generic in.
void bind_types(ast::Function& function, const TypeTable& bound);

}  // namespace qc::sema
