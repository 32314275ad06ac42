// The helpers that generated code may call. The files in prelude/ hold a paragraph for each, whose first line
// is `//: NAME...`; it may use the paragraphs before it, and those of the dialect come before the common
// ones.
#pragma once

#include "compiler/codegen/c/source.h"

namespace qc::codegen {

// Those that `code` names outside its comments, and those that they need.
std::string prelude_for(std::string_view code, Dialect dialect);

// Whether C, C++, OpenCL, CUDA or a helper has a use for the name.
bool is_reserved_word(const std::string& name);

}  // namespace qc::codegen
