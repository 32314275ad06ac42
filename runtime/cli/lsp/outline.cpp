#include "runtime/cli/lsp/outline.h"

#include <algorithm>

#include "compiler/syntax/layout.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/parser.h"
#include "runtime/cli/lsp/definitions.h"

namespace qc::lsp {
namespace {

using namespace syntax;

// None for a text beyond the parser's limits.
Tokens statement_tokens(SourceFile& file) {
  ErrorList errors;
  errors.is_muted = true;
  try {
    prepare_text(file);
    return find_statements(scan(file, errors), errors);
  } catch (const Error&) {
    return {};
  }
}

// Each with its text in the document, and each bracket with its partner.
Tokens tokens_of(const Document& document) {
  SourceFile copy = document.file();
  const std::string_view text = document.text();
  Tokens tokens{{SEPARATOR, text.substr(0, 0), {}, 0}};
  std::vector<size_t> open;
  for (Token token : statement_tokens(copy)) {
    if (token.is(PRINT_END, END_OF_FILE)) continue;
    // After a bracket that is left open, the layout has dropped the comma that ends the line.
    const std::string_view rest(end_of(tokens.back().text), end_of(text));
    if (const size_t sign = rest.find_first_not_of(" \t");
        token.text.empty() && sign < rest.size() && rest[sign] == ',')
      tokens.push_back({COMMA, rest.substr(sign, 1), tokens.back().location, 0});
    const char* previous = end_of(tokens.back().text);
    // A separator that the layout has put in stands at the end of its line, unless a token comes sooner.
    token.text = token.text.empty() ? std::string_view(std::find(previous, end_of(text), '\n'), 0)
                                    : text.substr(token.text.data() - copy.text.data(), token.text.size());
    if (tokens.back().text.data() > token.text.data()) tokens.back().text = token.text.substr(0, 0);
    token.location.file = &document.file();
    token.partner = 0;
    if (token.closes()) {
      tokens[open.back()].partner = static_cast<int>(tokens.size() - open.back());
      token.partner = -tokens[open.back()].partner;
      open.pop_back();
    }
    if (token.opens()) open.push_back(tokens.size());
    tokens.push_back(token);
  }
  tokens.push_back({SEPARATOR, text.substr(text.size()), {}, 0});
  tokens.push_back({END_OF_FILE, text.substr(text.size()), {}, 0});
  return tokens;
}

}  // namespace

std::vector<const Definition*> Definition::parts_of(Kind wanted) const {
  std::vector<const Definition*> some = parts;
  std::erase_if(some, [&](const Definition* part) { return part->kind != wanted; });
  return some;
}

Outline::Outline(const Document& document) : tokens_(tokens_of(document)) {
  definitions_.push_back({.kind = Definition::Kind::File, .document = &document, .whole = document.text()});
  read_definitions(tokens_, definitions_);
}

const Definition& Outline::scope_at(const char* place) const {
  using enum Definition::Kind;
  const Definition* innermost = &file();
  for (const Definition& next : definitions_)
    if (next.is(Function, Lambda, Class) && next.whole.data() <= place && place <= end_of(next.whole))
      innermost = &next;
  return *innermost;
}

const Token* Outline::token_before(const char* place) const {
  const auto start = [](const Token& token) { return token.text.data(); };
  return &std::ranges::lower_bound(tokens_.begin() + 1, tokens_.end(), place, {}, start)[-1];
}

const Token* Outline::word_at(const char* place) const {
  const Token* before = token_before(place);
  const Token* next = before + 1;
  while (next->text.empty() && !next->is(END_OF_FILE)) ++next;
  for (const Token* token : {next, before})
    if ((is_word(*token) || token->is(STRING)) && token->text.data() <= place && place <= end_of(token->text))
      return token;
  return nullptr;
}

}  // namespace qc::lsp
