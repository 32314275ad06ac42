#pragma once

#include "compiler/syntax/error_list.h"
#include "compiler/syntax/token.h"

namespace qc::syntax {

// The tokens of grammar/QLexer.g4. What belongs in no program is reported and becomes INVALID, and attributes
// that mean nothing to qc are dropped.
Tokens scan(const SourceFile& file, ErrorList& errors);

}  // namespace qc::syntax
