// The steps between the lexer and the parser, in the order in which they run. They settle what depends on
// brackets, line breaks and blocks, and mend what they report, so that the parser can find the other errors.
#pragma once

#include "compiler/syntax/error_list.h"
#include "compiler/syntax/token.h"

namespace qc::syntax {

// Sets `partner`. A bracket without one becomes INVALID.
void pair_brackets(Tokens& tokens, ErrorList& errors);

// Keywords become NAME where they cannot be keywords: `match = 3`, `o.end`, `f : function`.
void demote_keywords(Tokens& tokens, ErrorList& errors);

// Marks LAMBDA_PARAMETER, LAMBDA_OPEN, BLOCK_OPEN and PRINT.
void mark_lambdas_and_prints(Tokens& tokens, ErrorList& errors);

// Marks CLASS, ALIAS, LABEL and `endtype`.
void mark_types_and_labels(Tokens& tokens, ErrorList& errors);

// Reads what Quasar lets pass: `~=` in a condition, `int n = 5`, and signs that end nothing.
void accept_loose_forms(Tokens& tokens);

// Drops the line breaks that continue a statement, and ends each statement with one SEPARATOR.
Tokens separate_statements(const Tokens& tokens, ErrorList& errors);

// All the steps above.
Tokens find_statements(Tokens tokens, ErrorList& errors);

// Makes `reduction (x) -> pattern = replacement` an assignment to `rule_variable`, without the replacement.
Tokens shorten_rules(const Tokens& tokens);

// Gives each block its END, and drops the words that belong to no block.
Tokens balance_blocks(const Tokens& tokens, ErrorList& errors);

void limit_expression_depth(const Tokens& tokens);

}  // namespace qc::syntax
