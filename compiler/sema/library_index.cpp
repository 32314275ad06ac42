#include "compiler/sema/library_index.h"

#include <algorithm>

namespace qc {
namespace {

template <class Visit>
void for_each_line(const EmbeddedFile& file, const Visit& visit) {
  for (std::string_view rest = file.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    visit(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
}

// Empty if the line starts no function.
std::string_view function_defined_by(std::string_view line) {
  if (!line.starts_with("function ")) return {};
  const std::string_view head = line.substr(0, line.find('('));
  return head.substr(head.rfind(' ') + 1);
}

// Itself, or by a private module that it imports.
bool offers(const EmbeddedFile& module, std::string_view name) {
  bool is_found = false;
  for_each_line(module, [&](std::string_view line) {
    if (line.starts_with("import \"_")) {
      const std::string_view rest = line.substr(line.find('_'));
      const EmbeddedFile* part = find_module(rest.substr(0, rest.find('"')));
      is_found |= part && offers(*part, name);
    }
    is_found |= function_defined_by(line) == name || line.starts_with(std::string(name) + " = ");
  });
  return is_found;
}

std::map<std::string_view, const EmbeddedFile*> build_index() {
  std::map<std::string_view, const EmbeddedFile*> index;
  for (const EmbeddedFile& file : stdlib_files()) {
    for_each_line(file, [&](std::string_view line) {
      if (const std::string_view name = function_defined_by(line); !name.empty()) index.emplace(name, &file);
    });
  }
  return index;
}

}  // namespace

const std::map<std::string_view, const EmbeddedFile*>& library_index() {
  static const auto index = build_index();
  return index;
}

const EmbeddedFile* find_module(std::string_view file_name) {
  const auto found = std::ranges::find(module_files(), file_name, &EmbeddedFile::name);
  return found == module_files().end() ? nullptr : &*found;
}

const EmbeddedFile* module_offering(std::string_view name) {
  if (name.empty() || is_private_name(name)) return nullptr;
  for (const EmbeddedFile& module : module_files())
    if (!is_private_name(module.name) && offers(module, name)) return &module;
  return nullptr;
}

std::vector<std::string> library_function_names() {
  std::vector<std::string> names;
  for (const auto& [name, file] : library_index())
    if (!is_private_name(name)) names.emplace_back(name);
  return names;
}

}  // namespace qc
