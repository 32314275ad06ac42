// The first line of a file in stdlib/ names its topic. A doc comment is one `%% usage` line for each form of
// the functions that it covers, and then `%` lines of Markdown that end in an indented example.
#include "runtime/builtins/help.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "compiler/sema/foreign_names.h"
#include "compiler/sema/library_index.h"
#include "compiler/support/primitives.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

std::string function_in(const std::string& usage) {
  const std::string head = usage.substr(0, usage.find('('));
  return head.substr(head.rfind(' ') + 1);
}

using Topics = std::map<std::string, std::vector<LibraryDoc>>;

void read_docs(std::string_view source, Topics& topics) {
  std::istringstream lines{std::string(source)};
  std::string line;
  std::getline(lines, line);
  std::vector<LibraryDoc>& docs = topics[line.substr(2)];
  bool is_in_doc = false;
  while (std::getline(lines, line)) {
    if (line.starts_with("%% ")) {
      if (!is_in_doc) docs.emplace_back();
      docs.back().add_usage(line.substr(3));
      is_in_doc = true;
    } else if (is_in_doc && line.starts_with('%')) {
      docs.back().body += line.substr(std::min<size_t>(2, line.size())) + "\n";
    } else {
      is_in_doc = false;
    }
  }
}

Topics read_topics() {
  Topics topics;
  for (const EmbeddedFile& file : stdlib_files()) read_docs(file.text, topics);
  for (const EmbeddedFile& file : module_files())
    if (!is_private_name(file.name)) read_docs(file.text, topics);
  return topics;
}

const Topics& all_docs() {
  static const Topics topics = read_topics();
  return topics;
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::vector<std::string> names_in(const std::vector<LibraryDoc>& docs) {
  std::vector<std::string> names;
  for (const LibraryDoc& doc : docs) names.insert(names.end(), doc.names.begin(), doc.names.end());
  return names;
}

// The text of docs/library.md.
Results library_page(const Call& /*call*/) {
  std::string index = "| topic | functions |\n|---|---|\n";
  std::string sections;
  for (const auto& [topic, docs] : all_docs()) {
    index += fmt::format("| {} | `{}` |\n", topic, joined(names_in(docs), " "));
    sections += fmt::format("\n## {}\n", topic);
    for (const LibraryDoc& doc : docs) {
      sections += fmt::format("\n### {}\n\n`{}`\n\n{}", joined(doc.names, ", "), joined(doc.usages, "` · `"),
                              doc.body);
    }
  }
  return {Value::of_string(
      "# Library\n\n"
      "Only the wavelets need an import. In the examples, a line after `>` is code and the others are its "
      "output.\n"
      "`help(\"name\")` shows the same text. This page comes from the comments in `stdlib/`:\n"
      "`qc -e 'printf(\"%s\", _library_page())' > docs/library.md`.\n\n" +
      index + sections)};
}

// The names in the compiler's table, so that a test can try each.
Results primitive_names(const Call& /*call*/) {
  std::vector<std::string> names;
  for (const Primitive& row : primitives()) names.emplace_back(row.name);
  return {Value::of_string(joined(names, " "))};
}

// The public functions that are not written in stdlib/, so that a test can look for their docs.
Results native_names(const Call& /*call*/) {
  std::vector<std::string> names;
  for (const Primitive& row : primitives()) {
    if (!row.name.starts_with('_') && (row.as<Fn>() || row.as<Reduction>())) names.emplace_back(row.name);
  }
  for (std::string_view name : builtin_names()) {
    if (!name.starts_with('_')) names.emplace_back(name);
  }
  return {Value::of_string(joined(names, " "))};
}

Results help(const Call& call) {
  std::string name;
  if (call.count() > 0)
    name = call.arguments[0].closure() ? call.arguments[0].closure()->name : call.string(0);
  if (call.wanted > 0) return {Value::of_string(help_text(name))};
  write_output(help_text(name));
  return {};
}

}  // namespace

void LibraryDoc::add_usage(const std::string& usage) {
  const std::string name = function_in(usage);
  usages.push_back(usage);
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

std::vector<std::string> LibraryDoc::usages_of(std::string_view name) const {
  std::vector<std::string> forms = usages;
  std::erase_if(forms, [&](const std::string& usage) { return function_in(usage) != name; });
  return forms;
}

const LibraryDoc* find_library_doc(std::string_view name) {
  for (const auto& [topic, docs] : all_docs()) {
    for (const LibraryDoc& doc : docs)
      if (std::ranges::count(doc.names, name) > 0) return &doc;
  }
  return nullptr;
}

std::string help_text(std::string_view name) {
  if (const LibraryDoc* doc = find_library_doc(name)) return joined(doc->usages, "\n") + "\n\n" + doc->body;
  std::string list;
  std::vector<std::string> known;
  for (const auto& [topic, docs] : all_docs()) {
    list += fmt::format("{}:\n  {}\n", topic, joined(names_in(docs), " "));
    std::ranges::move(names_in(docs), std::back_inserter(known));
  }
  if (name.empty()) return list;
  const std::string fix = explain_unknown_name({}, std::string(name), known, {}).fix;
  throw Error({}, fmt::format("the library has no function `{}`", name),
              fix.empty() ? "help() lists them all" : fix);
}

std::string usage_fix(std::string_view name) {
  const LibraryDoc* doc = find_library_doc(name);
  if (!doc) return "";
  return fmt::format("write `{}`; help(\"{}\") says more", joined(doc->usages_of(name), "` or `"), name);
}

Builtins help_builtins() {
  static constexpr Builtin table[] = {
      {"help", 0, 1, help},
      {"_library_page", 0, 0, library_page},
      {"_primitive_names", 0, 0, primitive_names},
      {"_native_names", 0, 0, native_names},
  };
  return table;
}

}  // namespace qc
