#pragma once

#include <string>

#include "compiler/support/source.h"

namespace qc::syntax {

// The text in the style of docs/formatting.md, with the same tokens, statements and comments. Throws the
// file's syntax errors.
std::string format_source(const SourceFile& file);

}  // namespace qc::syntax
