// What a file defines, and where each name is in sight. It is read from the parser's tokens rather than from
// its tree, which lacks the line that is being typed.
#pragma once

#include <cstdint>
#include <deque>

#include "compiler/syntax/token.h"
#include "runtime/cli/lsp/document.h"

namespace qc::lsp {

using syntax::Token;

struct Definition {
  // Each assignment is a Variable, or as in `o.name = 1` a Member.
  enum class Kind : uint8_t {
    File,
    Import,
    Function,
    Lambda,
    Class,
    Alias,
    Field,
    Parameter,
    Result,
    Variable,
    Member
  };

  Kind kind;
  const Document* document;
  Definition* scope = nullptr;
  const Token* token = nullptr;  // Of its name.
  std::string_view name;         // Empty for a lambda, and for a function that has none yet.
  std::string_view head;         // Without a body.
  std::string_view whole;
  std::string_view type;               // As declared, with its modifiers.
  const Token* first = nullptr;        // Of its statement, which a comment may stand above.
  const Token* last = nullptr;         // Of the value that is assigned, or else of the type.
  const Definition* lambda = nullptr;  // That is assigned.
  std::vector<const Definition*> parts;

  template <class... Kinds>
  bool is(Kinds... kinds) const {
    return ((kind == kinds) || ...);
  }
  std::vector<const Definition*> parts_of(Kind wanted) const;
};

inline const char* end_of(std::string_view part) { return part.data() + part.size(); }
inline bool is_word(const Token& token) {
  return !token.text.empty() &&
         (std::isalpha(static_cast<unsigned char>(token.text[0])) || token.text[0] == '_');
}
inline bool is_unclosed(const Token& token) {
  return token.is(syntax::INVALID) && (token.text == "(" || token.text == "[");
}
// The bracket that pairs with this one. Any other token is its own partner.
inline const Token* partner(const Token* token) { return token + token->partner; }

class Outline {
 public:
  explicit Outline(const Document& document);

  const Definition& file() const { return definitions_.front(); }
  const std::deque<Definition>& definitions() const { return definitions_; }
  std::vector<const Definition*> imports() const { return file().parts_of(Definition::Kind::Import); }
  const Definition& scope_at(const char* place) const;

  // The last one that starts before this place. There is a separator before the first, and after the last.
  const Token* token_before(const char* place) const;
  // The word or string that this place lies in or touches, or null.
  const Token* word_at(const char* place) const;

 private:
  syntax::Tokens tokens_;
  std::deque<Definition> definitions_;
};

}  // namespace qc::lsp
