#pragma once

#include <memory>
#include <string_view>

#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"

namespace qc::syntax {

// Drops a byte order mark from `module.file` and builds `module.top_level` from its text. Syntax errors go to
// `errors`, and then the tree lacks the statements that held them. Text beyond a limit throws.
void parse(ast::Module& module, ErrorList& errors);

// Whether further lines could complete `text`, because it stops inside a block, a bracket or an expression.
bool needs_more_lines(std::string_view text);

}  // namespace qc::syntax
