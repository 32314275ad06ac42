// Words a syntax error by what its author probably meant, often a habit from MATLAB, Python or C.
#pragma once

#include "compiler/support/error.h"
#include "compiler/syntax/token.h"

namespace qc::syntax {

// For a STRAY or an OPEN_STRING.
Diagnostic explain_stray(const Token& token);

// For a token that starts with a quote where a value should be.
Diagnostic explain_single_quotes(const Token& token);

Diagnostic explain_colon_range(Location colon);

// The parser cannot go on at tokens[index]. `expected` is in the user's words, such as "a name".
Diagnostic explain_unexpected(const Tokens& tokens, size_t index, std::string_view expected);

}  // namespace qc::syntax
