// Decides where a space stands within a line.
#include <algorithm>

#include "compiler/syntax/format/pieces.h"

namespace qc::syntax {
namespace {

struct Infix {
  const Piece* left;
  Piece* sign;
  const Piece* right;

  // Without spaces `1. ^ 2` would be `1 .^ 2`, `0 .. .5` would hold `...`, and `a - -b` would look wrong.
  bool needs_spaces() const {
    return left->text.ends_with('.') || (sign->is(RANGE) && right->text.starts_with('.')) ||
           (sign->is(SIGN) && right->is(SIGN)) || (sign->text.starts_with('.') && !sign->is(RANGE)) ||
           left->location.line != right->location.line;
  }
  void tighten() const { sign->holds_left = sign->holds_right = true; }
};

// The state of the statement or the list within one pair of brackets, or outside all.
struct Level {
  bool holds_statements;
  bool in_signature = false;
  int open_questions = 0;
  std::vector<Infix> arithmetic;  // Since the last operator that binds less than `..`.

  // The arithmetic in a range has no spaces, so that `0..n-1` reads as it binds.
  void end_operand() {
    if (std::ranges::any_of(arithmetic, [](const Infix& infix) { return infix.sign->is(RANGE); }) &&
        std::ranges::none_of(arithmetic, &Infix::needs_spaces))
      std::ranges::for_each(arithmetic, &Infix::tighten);
    arithmetic.clear();
  }
};

void space_operator(const Infix& infix, Level& level) {
  if (infix.sign->is(RANGE, POWER) && !infix.needs_spaces()) infix.tighten();
  level.arithmetic.push_back(infix);
}

// A type has spaces around its colon in a statement, and none in a list or a signature.
void space_colon(Piece& colon, bool follows_value, Level& level) {
  if (!follows_value) return;
  colon.parts_branches = level.open_questions > 0;
  if (colon.parts_branches)
    --level.open_questions;
  else
    colon.holds_left = colon.holds_right = !level.holds_statements || level.in_signature;
}

void space_code(const Infix& around, std::vector<Level>& levels) {
  const Piece& left = *around.left;
  Piece& piece = *around.sign;
  Level& level = levels.back();
  const bool follows_value = !left.precedes_statement && (left.ends_value() || left.is(ANY));
  if (!piece.is_atom() && !piece.opens() && !piece.is(SIGN, PRODUCT, POWER, RANGE, DOT, NOT))
    level.end_operand();
  switch (piece.type) {
    case SIGN:
    case PRODUCT:
    case POWER:
    case RANGE:
      if (follows_value) return space_operator(around, level);
      piece.holds_right = !around.right->is(SIGN) && !piece.is(PRODUCT, RANGE);
      break;
    case NOT:
    case ELLIPSIS: piece.holds_right = true; break;
    case DOT: piece.holds_left = piece.holds_right = !left.is_number(); break;
    case QUOTE: piece.holds_right = true; [[fallthrough]];
    case OPEN_PAREN:
    case OPEN_BRACKET: piece.holds_left = follows_value; break;
    case QUESTION: ++level.open_questions; break;
    case COLON: space_colon(piece, follows_value, level); break;
    case FUNCTION: level.in_signature = true; break;
    default: break;
  }
  if (piece.opens()) {
    piece.holds_right = true;
    levels.push_back({piece.is(BLOCK_OPEN)});
  } else if (piece.closes()) {
    piece.holds_left = true;
    levels.pop_back();
  }
}

}  // namespace

void choose_spaces(Pieces& pieces) {
  Piece edge{{END_OF_FILE}};
  std::vector<Piece*> code{&edge};
  for (Piece& piece : pieces) {
    piece.holds_left = piece.is(COMMA, SEMICOLON);
    if (piece.is_code) code.push_back(&piece);
  }
  code.push_back(&edge);
  std::vector<Level> levels{{true}};
  for (size_t i = 1; i + 1 < code.size(); ++i) {
    space_code({code[i - 1], code[i], code[i + 1]}, levels);
    if (!code[i]->precedes_statement) continue;
    levels.back().end_operand();
    levels.back() = {levels.back().holds_statements};
  }
}

}  // namespace qc::syntax
