#pragma once

#include <token_types.h>

#include <string_view>
#include <vector>

#include "compiler/support/source.h"

namespace qc::syntax {

struct Token {
  TokenType type;
  std::string_view text;  // In the source; empty for a token that layout inserted.
  Location location;
  int partner = -1;  // How many tokens ahead the bracket that closes this one is, until lines are joined.

  template <class... Types>
  bool is(Types... types) const {
    return ((type == types) || ...);
  }

  bool opens() const { return is(OPEN_PAREN, OPEN_BRACKET, CELL_OPEN, LAMBDA_OPEN, BLOCK_OPEN); }
  bool closes() const { return is(CLOSE_PAREN, CLOSE_BRACKET, CELL_CLOSE); }
  bool is_number() const { return is(INTEGER, REAL, IMAGINARY); }
  bool is_atom() const { return is_number() || is(NAME, STRING, DISCARD); }
  bool ends_value() const { return is_atom() || closes(); }
  bool is_binary_operator() const {
    return is(SIGN, PRODUCT, POWER, COMPARISON, AND, OR, RANGE, QUESTION, COLON, ASSIGN, UPDATE, ARROW);
  }
  bool opens_block() const { return is(IF, FOR, WHILE, REPEAT, MATCH, TRY, FUNCTION, CLASS); }
  bool ends_block() const { return is(END, ELSE, ELSEIF, UNTIL, CATCH, BAR); }
  bool is_keyword() const {
    return opens_block() || (ends_block() && type != BAR) ||
           is(BREAK, CONTINUE, RETURN, SYNCTHREADS, IMPORT, ALIAS, WITH);
  }
  // With no space between.
  bool touches(const Token& next) const { return text.data() + text.size() == next.text.data(); }
  Location end() const {
    return {location.file, location.line, location.column + static_cast<int>(text.size())};
  }
};

// Always ends with END_OF_FILE.
using Tokens = std::vector<Token>;

}  // namespace qc::syntax
