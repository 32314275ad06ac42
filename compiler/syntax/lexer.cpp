#include "compiler/syntax/lexer.h"

#include <QLexer.h>

#include "compiler/syntax/mistakes.h"
#include "compiler/syntax/source_limits.h"

namespace qc::syntax {
namespace {

// ANTLR's own stream refuses text that is not UTF-8.
class ByteStream : public antlr4::ANTLRInputStream {
 public:
  explicit ByteStream(std::string_view text) {
    _data.reserve(text.size());
    for (unsigned char byte : text) _data.push_back(byte);
  }
};

TokenType attribute_type(std::string_view text) {
  std::string name;
  for (char c : text.substr(2, text.find_first_of(";}") - 2))
    if (!std::isspace(static_cast<unsigned char>(c))) name += c;
  return name.starts_with("parallelfor") ? PARALLEL_FOR
         : name.starts_with("serialfor") ? SERIAL_FOR
                                         : ATTRIBUTE;
}

// Whether the line that starts here ends in a string that not even a `\"` could close.
bool cannot_close(std::string_view text) {
  bool in_string = false;
  bool has_quote = false;
  for (size_t i = 0; i < text.size() && text[i] != '\n' && (in_string || text[i] != '%'); ++i) {
    if (text[i] == '"') {
      in_string = !in_string;
      has_quote = false;
    } else if (in_string && text[i] == '\\' && i + 1 < text.size() && text[i + 1] != '\n') {
      has_quote |= text[++i] == '"';
    }
  }
  return in_string && !has_quote;
}

class Scanner {
 public:
  Scanner(const SourceFile& file, ErrorList& errors) : file_(file), errors_(errors), input_(file.text) {
    lexer_.removeErrorListeners();
  }

  Tokens run(Tokens* asides) {
    do {
      Token token = next();
      classify(token);
      if (token.is(COMMENT, PRAGMA, CONTINUATION, ATTRIBUTE)) {
        if (asides) asides->push_back(token);
        continue;
      }
      if (!token.is(NEWLINE)) previous_ = token;
      tokens_.push_back(token);
      if (tokens_.size() > max_tokens)
        fail(token.location, "this file is too long: the limit is {} words and signs", max_tokens);
    } while (tokens_.empty() || !tokens_.back().is(END_OF_FILE));
    return std::move(tokens_);
  }

 private:
  Token next() {
    std::unique_ptr<antlr4::Token> token = lexer_.nextToken();
    size_t start = token->getStartIndex();
    bool at_end = token->getType() == antlr4::Token::EOF;
    return {
        at_end ? END_OF_FILE : static_cast<TokenType>(token->getType()),
        std::string_view(file_.text).substr(start, token->getStopIndex() + 1 - start),
        {&file_, static_cast<int>(token->getLine()), static_cast<int>(token->getCharPositionInLine()) + 1}};
  }

  void classify(Token& token) {
    switch (token.type) {
      case ATTRIBUTE: token.type = attribute_type(token.text); break;
      case NAME: split_minimum_update(token); break;
      case CELL_OPEN: ++open_cells_; break;
      case QUOTE: classify_quote(token); break;
      case STRING:
      case OPEN_STRING:
        close_at_backslash(token);
        if (token.is(STRING)) break;
        [[fallthrough]];
      case STRAY:
        if (!close_cell_at_accent(token)) reject(token, explain_stray(token));
        break;
      default: break;
    }
  }

  // `least__=x` updates `least`, although a name may end in underscores.
  void split_minimum_update(Token& name) {
    if (name.text.size() <= 2 || !name.text.ends_with("__") || input_.LA(1) != '=' || input_.LA(2) == '=')
      return;
    give_back(name, 2);
  }

  // The last `count` bytes of the token are scanned again.
  void give_back(Token& token, size_t count) {
    token.text.remove_suffix(count);
    input_.seek(input_.index() - count);
    lexer_.setCharPositionInLine(lexer_.getCharPositionInLine() - count);
  }

  // An acute accent, in UTF-8 or Latin-1.
  bool close_cell_at_accent(Token& token) {
    const size_t length = token.text.starts_with("\xC2\xB4") ? 2 : token.text.starts_with('\xB4');
    if (open_cells_ == 0 || length == 0) return false;
    --open_cells_;
    token.type = CELL_CLOSE;
    give_back(token, token.text.size() - length);
    return true;
  }

  // In "X:\out\" the last `\"` closes the string, since the line's quotes pair up in no other way.
  void close_at_backslash(Token& token) {
    const size_t last = token.text.rfind("\\\"", token.text.size() - (token.is(STRING) ? 3 : 2));
    if (token.text.size() < 3 || last == std::string_view::npos) return;
    if (token.is(STRING) && !cannot_close(std::string_view(file_.text).substr(input_.index()))) return;
    token.type = STRING;
    give_back(token, token.text.size() - (last + 2));
  }

  // A quote closes a cell, starts a modifier, or is a mistake.
  void classify_quote(Token& token) {
    bool starts_line = tokens_.empty() || tokens_.back().is(NEWLINE);
    bool before_word = input_.LA(1) < 0x80 && std::isalpha(static_cast<int>(input_.LA(1)));
    if (open_cells_ > 0 && !before_word && (previous_.ends_value() || previous_.is(CELL_OPEN))) {
      --open_cells_;
      token.type = CELL_CLOSE;
    } else if (starts_line || previous_.text == "print" ||
               !(previous_.ends_value() || previous_.is(COLON, ANY, DOT))) {
      take_single_quoted_text(token);
      reject(token, explain_single_quotes(token));
    }
  }

  // Whatever stands between the quotes must not be read as code.
  void take_single_quoted_text(Token& token) {
    std::string_view rest = std::string_view(file_.text).substr(token.text.data() - file_.text.data());
    size_t close = rest.find_first_of("'\n", 1);
    if (close == std::string_view::npos || rest[close] == '\n') return;
    token.text = rest.substr(0, close + 1);
    input_.seek(input_.index() + close);
    lexer_.setCharPositionInLine(lexer_.getCharPositionInLine() + close);
  }

  // After a foreign comment sign or half a string, the rest of the line is not code either.
  void reject(Token& token, Diagnostic why) {
    errors_.add(std::move(why));
    errors_.ended_early |= token.text == "{!";
    if (token.text == "#" || token.text == "//")
      input_.seek(std::min(file_.text.find('\n', input_.index()), file_.text.size()));
    token.type = INVALID;
  }

  const SourceFile& file_;
  ErrorList& errors_;
  ByteStream input_;
  qc_grammar::QLexer lexer_{&input_};
  Tokens tokens_;
  Token previous_{NEWLINE};
  int open_cells_ = 0;
};

}  // namespace

Tokens scan(const SourceFile& file, ErrorList& errors, Tokens* asides) {
  return Scanner(file, errors).run(asides);
}

}  // namespace qc::syntax
