// All that may stand at the cursor. The editor picks those that suit the letters so far.
#include <algorithm>
#include <set>

#include "compiler/sema/library_index.h"
#include "compiler/syntax/words.h"
#include "runtime/cli/lsp/describe.h"
#include "runtime/cli/lsp/features.h"
#include "runtime/cli/lsp/names.h"
#include "runtime/cli/vocabulary.h"

namespace qc::lsp {
namespace {

using namespace syntax;
using Kind = Completion::Kind;

Kind kind_of(const Definition& definition) {
  using enum Definition::Kind;
  if (definition.is(Function) || definition.lambda)
    return is_method(definition) ? Kind::Method : Kind::Function;
  return definition.is(Class, Alias)    ? Kind::Class
         : definition.is(Field, Member) ? Kind::Field
                                        : Kind::Variable;
}

// Of several with one name, the first stays.
class Offers {
 public:
  void add(Completion offer) {
    if (names_.insert(offer.label).second) all.push_back(std::move(offer));
  }

  void add(const Definition& definition) {
    const LibraryDoc* doc =
        definition.document->file().is_library ? find_library_doc(definition.name) : nullptr;
    add({std::string(definition.name), kind_of(definition), summary(definition),
         doc ? description(*doc) : comment(definition)});
  }

  void add(std::span<const cli::Word> words, Kind kind) {
    for (const cli::Word& word : words) add({std::string(word.name), kind, {}, std::string(word.help)});
  }

  void add_library() {
    for (const std::string& name : cli::library_names()) {
      const LibraryDoc* doc = find_library_doc(name);
      add(doc ? Completion{name, Kind::Function, doc->usages_of(name).front(), description(*doc)}
              : Completion{name, Kind::Constant});
    }
  }

  std::vector<Completion> all;

 private:
  std::set<std::string> names_;
};

// In a comment, an attribute, a string or a number.
bool takes_no_name(const Token& before, const char* place) {
  const bool is_open_string = before.is(INVALID) && before.text.starts_with('"');
  if (place < end_of(before.text) + (is_open_string || before.is_number()))
    return is_open_string || before.is(STRING) || before.is_number();
  const std::string_view gap(end_of(before.text), place);
  const size_t block = gap.rfind("%{");
  return gap.find_first_of("%#{", gap.rfind('\n') + 1) != std::string_view::npos ||
         (block != std::string_view::npos && gap.find("%}", block) == std::string_view::npos);
}

// After the colon of a declaration, and not that of `c ? a : b` or `x[:, i]`.
bool takes_type(const Token* previous) {
  previous -= previous->text == "^";
  if (!previous->is(COLON) || !previous[-1].is(NAME)) return false;
  const Token& before = previous[-2];
  return before.is(SEPARATOR, COMMA, ALIAS, CLASS, FUNCTION) || before.text == "(" || before.text == "[";
}

}  // namespace

std::vector<Completion> completions(const Cursor& cursor, bool is_unasked) {
  const Token* before = cursor.document->outline().token_before(cursor.at);
  if (takes_no_name(*before, cursor.at)) return {};
  const Token* typed = is_word(*before) && cursor.at <= end_of(before->text) ? before : nullptr;
  const Token* previous = typed ? before - 1 : before;
  Offers offers;
  if (previous->is(QUOTE)) {
    offers.add(cli::modifiers(), Kind::Mode);
    return offers.all;
  }
  if (previous->text == "'" || (is_unasked && !previous->is(DOT))) return {};
  const Names names(cursor.workspace, cursor.document);
  const bool is_member = previous->is(DOT), is_type = takes_type(previous);
  for (const Definition* definition :
       is_member ? names.members(previous - 1) : names.in_sight(cursor.document->outline(), cursor.at)) {
    if (definition->token != typed && (!is_type || kind_of(*definition) == Kind::Class))
      offers.add(*definition);
  }
  if (is_type) {
    for (std::string& name : type_names()) offers.add({std::move(name), Kind::Class});
  } else if (!is_member) {
    offers.add(cli::keywords(), Kind::Keyword);
    offers.add_library();
  }
  return offers.all;
}

}  // namespace qc::lsp
