#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/cli/lsp/describe.h"
#include "runtime/cli/lsp/features.h"
#include "runtime/cli/lsp/names.h"
#include "runtime/cli/vocabulary.h"

namespace qc::lsp {
namespace {

using Kind = Definition::Kind;

std::string section(std::string_view code, std::string_view prose) {
  return fmt::format("```quasar\n{}\n```{}{}", code, prose.empty() ? "" : "\n\n", prose);
}

std::string role(const Definition& definition) {
  const std::string owner =
      definition.scope->name.empty() ? "a lambda" : fmt::format("`{}`", definition.scope->name);
  if (definition.is(Kind::Field)) return fmt::format("A field of {}. ", owner);
  if (definition.is(Kind::Result)) return fmt::format("A result of {}.", owner);
  if (!definition.is(Kind::Parameter)) return {};
  const cli::Word* launched = cli::find_word(cli::launch_parameters(), definition.name);
  const bool is_in_kernel = definition.scope->head.find("__kernel__") != std::string_view::npos;
  return launched && is_in_kernel ? std::string(launched->help) : fmt::format("A parameter of {}.", owner);
}

std::string section(const Definition& definition) {
  std::string code = summary(definition);
  if (definition.is(Kind::Class)) {
    for (const Definition* field : definition.parts_of(Kind::Field)) code += "\n    " + summary(*field);
    code += "\nend";
  }
  return section(code, role(definition) + comment(definition));
}

// A declaration holds from its line on.
const Definition* in_force(const Definitions& assignments, const Token* name) {
  const Definition* found = assignments[0];
  for (const Definition* other : assignments)
    if (!other->type.empty() && other->token->location.line <= name->location.line) found = other;
  return found;
}

std::vector<std::string> sections(const Cursor& cursor, const Token* word) {
  if (word[-1].is(syntax::QUOTE) || word->is_keyword() || word->is(syntax::KERNEL, syntax::DEVICE)) {
    const bool is_mode = word[-1].is(syntax::QUOTE);
    const cli::Word* known = cli::find_word(is_mode ? cli::modifiers() : cli::keywords(),
                                            word->is(syntax::END) ? "end" : word->text);
    if (!known) return {};
    return {section(fmt::format("{}{}", is_mode ? "'" : "", word->text), known->help)};
  }
  const Names names(cursor.workspace, cursor.document);
  Definitions meanings = names.meanings(word);
  const LibraryDoc* doc = Names::library_meaning(word, meanings);
  if (!meanings.empty() && meanings[0]->is(Kind::Variable, Kind::Parameter, Kind::Result, Kind::Member))
    meanings = {in_force(meanings, word)};
  std::vector<std::string> all;
  for (const Definition* meaning : meanings)
    if (!doc || !meaning->document->file().is_library) all.push_back(section(*meaning));
  if (doc) all.push_back(section(fmt::format("{}", fmt::join(doc->usages, "\n")), doc->body));
  if (const cli::Word* known = cli::find_word(cli::keywords(), word->text); known && all.empty())
    all.push_back(section(word->text, known->help));
  return all;
}

}  // namespace

std::optional<Hover> hover(const Cursor& cursor) {
  const Token* word = cursor.document->outline().word_at(cursor.at);
  const std::vector<std::string> all = word ? sections(cursor, word) : std::vector<std::string>();
  if (all.empty()) return {};
  return Hover{fmt::format("{}", fmt::join(all, "\n\n---\n\n")), cursor.document->range(word->text)};
}

}  // namespace qc::lsp
