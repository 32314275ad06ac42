#pragma once

#include <memory>
#include <string_view>

#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"

namespace qc::syntax {

// Drops a byte order mark, and mends the line ends of classic Mac OS. Throws for UTF-16 or too long a text.
void prepare_text(SourceFile& file);

// Prepares the text of `module.file` and builds `module.top_level` from it. Syntax errors go to `errors`, and
// then the tree lacks the statements that held them. Text beyond a limit throws.
void parse(ast::Module& module, ErrorList& errors);

// A `reduction` rule is parsed as an assignment to this variable, which no program can name, of a lambda
// whose result is the rule's pattern.
constexpr std::string_view rule_variable = "a reduction rule";

// What `text` stops in the middle of, so that further lines could complete it.
enum class Unfinished : uint8_t { Nothing, Statement, Block };
Unfinished unfinished(std::string_view text);

}  // namespace qc::syntax
