#pragma once

#include "runtime/cli/lsp/outline.h"

namespace qc::lsp {

// Adds what the tokens define, in their order, to a list that holds only the file.
void read_definitions(const syntax::Tokens& tokens, std::deque<Definition>& definitions);

}  // namespace qc::lsp
