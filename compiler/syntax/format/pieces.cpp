#include "compiler/syntax/format/pieces.h"

#include <algorithm>

#include "compiler/syntax/layout.h"
#include "compiler/syntax/lexer.h"

namespace qc::syntax {
namespace {

const char* place(const Token& token) { return token.text.data(); }

std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// The comment in a `_` that continues a line becomes a piece of its own.
void add_aside(Pieces& pieces, const Token& aside) {
  if (!aside.is(CONTINUATION)) return pieces.push_back({aside});
  pieces.push_back({{CONTINUATION, aside.text.substr(0, 1)}});
  const size_t line_break = aside.text.size() - 1;
  if (const size_t percent = aside.text.find('%'); percent != std::string_view::npos)
    pieces.push_back({{COMMENT, aside.text.substr(percent, line_break - percent)}});
  pieces.push_back({{NEWLINE, aside.text.substr(line_break)}});
}

void take_roles(Pieces& pieces, const Tokens& statements) {
  Piece* last = nullptr;
  Piece* piece = pieces.data();
  bool in_pattern = false;
  for (const Token& token : statements) {
    if (token.is(SEPARATOR) && last) last->precedes_statement = true;
    if (token.is(SEPARATOR) || token.text.empty()) continue;
    while (place(*piece) != place(token)) ++piece;
    piece->type = token.type;
    piece->is_code = true;
    piece->precedes_statement =
        token.is(BLOCK_OPEN, ELSE, TRY, REPEAT, PARALLEL_FOR, SERIAL_FOR) || (in_pattern && token.is(ARROW));
    in_pattern = token.is(BAR) || (in_pattern && !token.is(ARROW));
    last = piece;
  }
}

}  // namespace

Pieces cut_into_pieces(const SourceFile& file) {
  ErrorList none;
  Tokens asides;
  Tokens tokens = scan(file, none, &asides);
  Pieces pieces;
  auto aside = asides.begin();
  for (const Token& token : tokens) {
    for (; aside != asides.end() && place(*aside) < place(token); ++aside) add_aside(pieces, *aside);
    pieces.push_back({token});
  }
  take_roles(pieces, find_statements(std::move(tokens), none));
  return pieces;
}

std::string spelling(const Piece& piece, int indent) {
  std::string text;
  std::string_view rest = piece.text;
  for (size_t end; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
    text.append(trim_end(rest.substr(0, end))).push_back('\n');
  const std::string_view unindented = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
  if (!text.empty() && unindented.starts_with("%}"))
    return text.append(indent, ' ').append(trim_end(unindented));
  return text.append(trim_end(rest));
}

}  // namespace qc::syntax
