// Writes the pieces as lines. Each open block or bracket is a scope, which knows the columns for the lines in
// it: that of its statements or items, that of a line that continues one, and that of the word that ends it.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "compiler/syntax/format/pieces.h"

namespace qc::syntax {
namespace {

constexpr int indent_step = 4;
// Beyond these columns nothing is aligned, since no room would be left.
constexpr int max_aligned_code = 80;
constexpr int max_aligned_comment = 100;

struct Line {
  int indent = 0;
  std::string code;
  int width = 0;  // In characters, with the indent.
  std::string comment;

  void append(std::string_view text) {
    code += text;
    for (char byte : text) width = byte == '\n' ? 0 : width + ((byte & 0xC0) != 0x80);
  }
  bool aligns_comment() const { return !code.empty() && !comment.empty() && width <= max_aligned_comment; }
};

struct Scope {
  enum Kind : uint8_t { Block, Lambda, List };

  Kind kind = Block;
  int inner = 0;
  int closer = 0;
  int continued = inner + (kind == List ? 0 : indent_step);
  int branch = 0;  // Of what follows the last `?`.
  bool is_empty = true;
};

// Whether the line that starts here goes on with another `a ? b : c`.
bool asks_again(const Piece* piece) {
  for (int depth = 0; depth >= 0 && !piece->ends_line(); ++piece) {
    if (depth == 0 && piece->is(QUESTION, COMMA)) return piece->is(QUESTION);
    depth += piece->opens() - piece->closes();
  }
  return false;
}

class Indenter {
 public:
  std::vector<Line> run(const Pieces& pieces) {
    for (const Piece* piece = pieces.data(); !piece->is(END_OF_FILE); ++piece) {
      next_code_ = std::max(next_code_, piece, std::less());
      while (!next_code_->is_code && !next_code_->is(END_OF_FILE)) ++next_code_;
      if (piece->is(NEWLINE)) {
        follows_blank_ = !on_line_;
        on_line_ = nullptr;
        continue;
      }
      if (!on_line_) start_line(*piece);
      write(*piece);
      if (piece->is_code) follow(*piece);
    }
    return std::move(lines_);
  }

 private:
  bool at_statement_start() const { return !last_code_ || last_code_->precedes_statement; }

  // In the replacement of a `reduction` rule, which is not parsed, a keyword may belong to no block.
  bool ends_part(const Piece& piece) const {
    return piece.ends_block() && scopes_.back().kind == Scope::Block && scopes_.size() > 1;
  }

  int indent_for(const Piece& first) const {
    const Scope& scope = scopes_.back();
    // A comment above an arm of a `match` is about that arm.
    if (first.closes() || ends_part(first) || next_code_->is(BAR)) return scope.closer;
    if (at_statement_start()) return scope.inner;
    return last_code_->parts_branches && !asks_again(next_code_) ? scope.branch : scope.continued;
  }

  void start_line(const Piece& first) {
    const bool is_at_edge = scopes_.back().is_empty || first.closes() || first.is(END, UNTIL);
    // After a `_`, it is the blank line that ends the statement.
    if (follows_blank_ && (!is_at_edge || was_continued_)) lines_.emplace_back();
    const int indent = indent_for(first);
    lines_.push_back({.indent = indent, .width = indent});
    if (at_statement_start() && !first.is_code) scopes_.back().is_empty = false;
    was_continued_ = false;
    only_ends_ = true;
  }

  void write(const Piece& piece) {
    Line& line = lines_.back();
    if (piece.is(COMMENT, PRAGMA)) {
      line.comment = spelling(piece, line.indent);
    } else {
      const bool is_held = on_line_ && !piece.is(CONTINUATION) && (on_line_->holds_right || piece.holds_left);
      line.append(std::string(piece.padding + (on_line_ && !is_held), ' ') + spelling(piece, line.indent));
    }
    was_continued_ |= piece.is(CONTINUATION);
    only_ends_ &= piece.is(END, SEMICOLON);
    on_line_ = &piece;
  }

  void follow(const Piece& piece) {
    Scope& scope = scopes_.back();
    const bool starts_statement = at_statement_start();
    last_code_ = &piece;
    if (piece.closes()) {
      while (scopes_.back().kind == Scope::Block) scopes_.pop_back();
      scopes_.pop_back();
      return;
    }
    if (starts_statement) scope.continued = scope.inner + indent_step;
    if (starts_statement || scope.kind == Scope::List) scope.is_empty = false;
    if (ends_part(piece))
      end_part(piece);
    else if (starts_statement && piece.opens_block())
      scopes_.push_back({Scope::Block, scope.inner + indent_step, scope.inner});
    else if (piece.opens())
      open_bracket(piece);
    else
      place_continuation(piece, scope);
  }

  void end_part(const Piece& word) {
    Line& line = lines_.back();
    const int closer = scopes_.back().closer;
    scopes_.back().is_empty = true;
    if (!word.is(END, UNTIL)) return;
    scopes_.pop_back();
    if (word.is(UNTIL)) place_continuation(word, scopes_.back());
    // `end; end` stands where the outer block starts.
    if (only_ends_) line.width += closer - std::exchange(line.indent, closer);
  }

  bool can_align_after(const Piece& piece) const {
    return !(&piece)[1].ends_line() && lines_.back().width < max_aligned_code;
  }

  void open_bracket(const Piece& opener) {
    const Line& line = lines_.back();
    const Scope::Kind kind = opener.is(BLOCK_OPEN) ? Scope::Lambda : Scope::List;
    scopes_.push_back(can_align_after(opener) ? Scope{kind, line.width, line.width - 1}
                                              : Scope{kind, line.indent + indent_step, line.indent});
  }

  void place_continuation(const Piece& piece, Scope& scope) const {
    const int next_column = lines_.back().width + 1;
    const bool starts_value = piece.is(ASSIGN, UPDATE, NAMING, PRINT, UNTIL);
    if (starts_value || (piece.is(ARROW) && (&piece)[1].ends_line()))
      scope.continued = can_align_after(piece) ? next_column : scope.inner + indent_step;
    if (piece.is(COMMA) && scope.kind == Scope::List) scope.continued = scope.inner;
    if (piece.is(QUESTION)) scope.branch = can_align_after(piece) ? next_column : scope.continued;
  }

  std::vector<Line> lines_;
  std::vector<Scope> scopes_{{}};
  const Piece* on_line_ = nullptr;  // The last piece, unless a line break has followed it.
  const Piece* last_code_ = nullptr;
  const Piece* next_code_ = nullptr;
  bool follows_blank_ = false;
  bool was_continued_ = false;
  bool only_ends_ = false;
};

// The comments behind neighbouring lines of code start in one column.
void align_comments(std::vector<Line>& lines) {
  for (auto first = lines.begin(); first != lines.end();) {
    first = std::find_if(first, lines.end(), std::mem_fn(&Line::aligns_comment));
    const auto last = std::find_if_not(first, lines.end(), std::mem_fn(&Line::aligns_comment));
    const int width = first == last ? 0 : std::ranges::max_element(first, last, {}, &Line::width)->width;
    for (; first != last; ++first) first->code.append(width - first->width, ' ');
  }
}

}  // namespace

std::string write_lines(const Pieces& pieces) {
  std::vector<Line> lines = Indenter().run(pieces);
  align_comments(lines);
  std::string text;
  for (const Line& line : lines) {
    text.append(line.indent, ' ').append(line.code);
    if (!line.code.empty() && !line.comment.empty()) text += "  ";
    text.append(line.comment).push_back('\n');
  }
  return text;
}

}  // namespace qc::syntax
