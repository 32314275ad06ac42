// The formatter's steps, in the order in which they run. It keeps every token and every line break between
// two tokens, and decides the rest from the tokens alone, so the old spaces have no say in the new.
#pragma once

#include <string>
#include <vector>

#include "compiler/syntax/token.h"

namespace qc::syntax {

// A token in the role that the parser gives it, a line break or a comment.
struct Piece : Token {
  bool is_code = false;  // The parser sees it, and it is not the `;` between statements.
  bool precedes_statement = false;

  // One space parts two pieces, unless either holds on to the other.
  bool holds_left = false;
  bool holds_right = false;
  bool parts_branches = false;  // The colon of `a ? b : c`.
  int padding = 0;              // Further spaces before it.

  // Nothing follows it on its line.
  bool ends_line() const { return is(NEWLINE, COMMENT, PRAGMA, CONTINUATION, END_OF_FILE); }
};

// Always ends with END_OF_FILE.
using Pieces = std::vector<Piece>;

// The file has no syntax error.
Pieces cut_into_pieces(const SourceFile& file);

void choose_spaces(Pieces& pieces);

// Pads the columns of a matrix of numbers that has a row on each line.
void align_matrices(Pieces& pieces);

// Indents the lines, and settles blank lines and the places of comments.
std::string write_lines(const Pieces& pieces);

// The piece's text, without blanks at the ends of its lines. The `%}` of a block comment gets the indent.
std::string spelling(const Piece& piece, int indent);

}  // namespace qc::syntax
