// What a source file may not exceed. They bound the parser's memory and the depth of every walk of the tree.
#pragma once

#include <cstddef>

namespace qc::syntax {

constexpr size_t max_source_bytes = 4 << 20;
constexpr size_t max_tokens = 1'000'000;
constexpr size_t max_nesting = 200;  // Of brackets, and of blocks.
constexpr int max_elseifs = 1000;    // In the `if` blocks around one statement.
constexpr int max_expression_depth = 2000;
constexpr size_t max_import_depth = 200;
constexpr size_t max_errors = 50;

}  // namespace qc::syntax
