// Gives each name its slot and declaration, and each function its captures.
#pragma once

#include <string>
#include <unordered_map>

#include "compiler/sema/flow.h"
#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"

namespace qc::sema {

// A file's variables after its last statement.
struct FileScope {
  std::vector<std::string> names;
  Flow flow;
};

using FileScopes = std::unordered_map<const ast::Module*, FileScope>;

// `scopes` holds those of the modules that `module` imports, and of `previous`, which it continues.
FileScope resolve(ast::Module& module, const ast::Module* previous, const FileScopes& scopes,
                  syntax::ErrorList& errors);

}  // namespace qc::sema
