// Definitions in words, for hovers, completions and signatures.
#pragma once

#include "runtime/builtins/help.h"
#include "runtime/cli/lsp/outline.h"

namespace qc::lsp {

// Without line breaks and comments.
std::string on_one_line(std::string_view code);
// A function's first line, or a variable with its type or its value.
std::string summary(const Definition& definition);
// What stands above it, or after a field, without the `%`.
std::string comment(const Definition& definition);
// Without the example.
std::string description(const LibraryDoc& doc);

}  // namespace qc::lsp
