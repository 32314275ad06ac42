#pragma once

#include "compiler/syntax/error_list.h"
#include "compiler/syntax/token.h"

namespace qc::syntax {

// The tokens of grammar/QLexer.g4. What belongs in no program is reported and becomes INVALID.
// Comments, pragmas, a `_` that continues a line and attributes that mean nothing to qc go to `asides`.
Tokens scan(const SourceFile& file, ErrorList& errors, Tokens* asides = nullptr);

}  // namespace qc::syntax
