#include "runtime/cli/lsp/describe.h"

#include <algorithm>
#include <sstream>

#include "compiler/syntax/words.h"

namespace qc::lsp {
namespace {

constexpr size_t longest_value = 100;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t%"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

}  // namespace

std::string on_one_line(std::string_view code) {
  std::string joined;
  std::istringstream lines{std::string(code)};
  for (std::string line; std::getline(lines, line);) {
    if (!lines.eof()) line.resize(std::min(line.find('%'), line.size()));
    if (!joined.empty() && !joined.ends_with('(') && !trimmed(line).starts_with(')')) joined += ' ';
    joined += trimmed(line);
  }
  return joined;
}

std::string summary(const Definition& definition) {
  if (!definition.is(Definition::Kind::Variable, Definition::Kind::Member))
    return on_one_line(definition.head);
  if (!definition.type.empty()) return fmt::format("{} : {}", definition.name, definition.type);
  if (definition.lambda) return fmt::format("{} = {}", definition.name, on_one_line(definition.lambda->head));
  const std::string whole = on_one_line(definition.head.substr(0, 2 * longest_value));
  return whole.size() <= longest_value ? whole : whole.substr(0, whole.rfind(' ', longest_value)) + " ...";
}

std::string comment(const Definition& definition) {
  if (!definition.first) return {};
  const std::string_view rest(end_of(definition.head), end_of(definition.document->text()));
  const size_t next = rest.find_first_not_of(" \t");
  if (!definition.is(Definition::Kind::Function) && next != std::string_view::npos && rest[next] == '%')
    return std::string(trimmed(rest.substr(0, rest.find('\n'))));
  // The parser has counted the first line's columns from after a byte order mark.
  if (definition.first->location.line == 1) return {};
  std::string text;
  std::istringstream lines(syntax::comment_above(*definition.first));
  for (std::string line; std::getline(lines, line);) {
    line.erase(0, line.find_first_not_of('%'));
    if (line != "}") text += line.substr(line.starts_with(' ')) + "\n";
  }
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

std::string description(const LibraryDoc& doc) { return doc.body.substr(0, doc.body.find("\n\n    >")); }

}  // namespace qc::lsp
