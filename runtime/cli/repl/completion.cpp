#include "runtime/cli/repl/completion.h"

#include <algorithm>

#include "runtime/builtins/containers.h"
#include "runtime/cli/vocabulary.h"
#include "runtime/core/instances.h"

namespace qc::cli {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

Completions starting_with(std::string_view typed, Words words) {
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(typed); });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return {typed.size(), std::move(words)};
}

Completions paths(std::string_view typed) {
  std::string_view folder = typed.substr(0, typed.rfind('/') + 1), stem = typed.substr(folder.size());
  Words words;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    std::string name = entry->path().filename().string();
    if (!name.starts_with('.') || !stem.empty())
      words.push_back(entry->is_directory(unreadable) ? name + "/" : name);
  }
  return starting_with(stem, std::move(words));
}

// Where the text of a string that `line` leaves open starts, or npos.
size_t open_string(std::string_view line) {
  size_t start = std::string_view::npos;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\\')
      ++i;
    else if (line[i] == '"')
      start = start == std::string_view::npos ? i + 1 : std::string_view::npos;
  }
  return start;
}

std::string_view last_name(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && (std::isalnum(static_cast<unsigned char>(text[start - 1])) || text[start - 1] == '_'))
    --start;
  return text.substr(start);
}

// What `text` ends with, such as `a.b`. An array of instances stands for its element `p[i]`.
Value owner_at_end(Session& session, std::string_view text) {
  if (const size_t open = text.rfind('['); text.ends_with(']') && open != text.npos) {
    Value array = owner_at_end(session, text.substr(0, open));
    return is_instance_array(array) ? array : Value();
  }
  const std::string name(last_name(text));
  text.remove_suffix(name.size());
  if (!text.ends_with('.') || text.ends_with("..")) return session.lookup(name);
  const Value outer = owner_at_end(session, text.substr(0, text.size() - 1));
  return outer.object() && outer.object()->fields.contains(name) ? outer.object()->fields.at(name) : Value();
}

Words fields_and_methods(Session& session, const Value& owner) {
  if (!owner.object()) return {};
  Words words = field_names(*owner.object());
  if (const ast::Class* own = owner.object()->of_class)
    std::ranges::move(session.program().method_names(*session.current_module(), *own),
                      std::back_inserter(words));
  return words;
}

Words names_of(std::span<const Word> vocabulary) {
  Words words;
  for (const Word& word : vocabulary) words.emplace_back(word.name);
  return words;
}

Words names(Session& session) {
  Words words = session.program().own_function_names(*session.current_module());
  for (const auto& [name, value] : session.variables()) words.push_back(name);
  std::ranges::move(library_names(), std::back_inserter(words));
  std::ranges::move(names_of(keywords()), std::back_inserter(words));
  return words;
}

}  // namespace

Completions complete(Session& session, std::span<const std::string> commands,
                     std::string_view before_cursor) {
  std::string_view line = before_cursor.substr(before_cursor.rfind('\n') + 1);
  if (size_t start = open_string(line); start != std::string_view::npos) return paths(line.substr(start));
  if (line.starts_with(":load ")) return paths(line.substr(line.find(' ') + 1));
  std::string_view word = last_name(line), before = line.substr(0, line.size() - word.size());
  if (before == ":") return starting_with(line, {commands.begin(), commands.end()});
  if (before == ":device ") return starting_with(word, {"auto", "cpu", "cuda", "opencl", "reference"});
  if (before.ends_with('\'')) return starting_with(word, names_of(modifiers()));
  if (before.ends_with('.') && !before.ends_with(".."))
    return starting_with(
        word, fields_and_methods(session, owner_at_end(session, before.substr(0, before.size() - 1))));
  return word.empty() ? Completions() : starting_with(word, names(session));
}

}  // namespace qc::cli
