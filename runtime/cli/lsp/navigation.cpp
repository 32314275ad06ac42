// Go to definition, and the outline that an editor shows.
#include <algorithm>
#include <set>

#include "runtime/cli/lsp/describe.h"
#include "runtime/cli/lsp/features.h"
#include "runtime/cli/lsp/names.h"

namespace qc::lsp {
namespace {

using Kind = Definition::Kind;

std::optional<Symbol::Kind> listed_as(const Definition& definition) {
  if (definition.name.empty() || definition.is(Kind::Member)) return {};
  if (definition.is(Kind::Function))
    return is_method(definition) ? Symbol::Kind::Method : Symbol::Kind::Function;
  if (definition.is(Kind::Class)) return Symbol::Kind::Class;
  if (definition.is(Kind::Field)) return Symbol::Kind::Field;
  if (definition.lambda) return Symbol::Kind::Function;
  if (!definition.scope->is(Kind::File) || definition.is(Kind::Import)) return {};
  if (definition.is(Kind::Alias)) return Symbol::Kind::Type;
  if (definition.token[-1].is(syntax::FOR, syntax::CATCH)) return {};
  return Symbol::Kind::Variable;
}

std::vector<Symbol> symbols_in(const Definition& scope) {
  std::vector<Symbol> all;
  std::set<std::string_view> variables;
  for (const Definition* part : scope.parts) {
    const std::optional<Symbol::Kind> kind = listed_as(*part);
    if (!kind || (part->is(Kind::Variable) && !variables.insert(part->name).second)) continue;
    const bool is_function = *kind == Symbol::Kind::Function || *kind == Symbol::Kind::Method;
    all.push_back({std::string(part->name), is_function ? summary(*part) : std::string(part->type), *kind,
                   scope.document->range(part->whole), scope.document->range(part->name), symbols_in(*part)});
  }
  return all;
}

}  // namespace

std::vector<Place> definitions(const Cursor& cursor) {
  const Outline& outline = cursor.document->outline();
  const Token* word = outline.word_at(cursor.at);
  if (!word || word[-1].is(syntax::QUOTE)) return {};
  for (const Definition* import : outline.imports()) {
    const DocumentPtr file = import->token == word ? cursor.workspace.imported(*import) : nullptr;
    if (file && !file->file().is_library) return {{file->uri(), {}}};
  }
  const Names names(cursor.workspace, cursor.document);
  std::vector<Place> places;
  for (const Definition* meaning : names.meanings(word)) {
    // The library is inside qc, so an editor has no file to open.
    if (!meaning->document->file().is_library) places.push_back(meaning->document->place(meaning->name));
    if (meaning->is(Kind::Variable, Kind::Parameter, Kind::Result, Kind::Member)) break;
  }
  return places;
}

std::vector<Symbol> symbols(const Document& document) { return symbols_in(document.outline().file()); }

}  // namespace qc::lsp
