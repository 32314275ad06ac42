#include "compiler/sema/library_index.h"

namespace qc {
namespace {

std::map<std::string_view, const EmbeddedFile*> build_index() {
  std::map<std::string_view, const EmbeddedFile*> index;
  for (const EmbeddedFile& file : stdlib_files()) {
    for (std::string_view rest = file.text; !rest.empty();) {
      if (rest.starts_with("function ")) {
        std::string_view head = rest.substr(0, rest.find('('));
        index.emplace(head.substr(head.rfind(' ') + 1), &file);
      }
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    }
  }
  return index;
}

}  // namespace

const std::map<std::string_view, const EmbeddedFile*>& library_index() {
  static const auto index = build_index();
  return index;
}

std::vector<std::string> library_function_names() {
  std::vector<std::string> names;
  for (const auto& [name, file] : library_index())
    if (!is_private_name(name)) names.emplace_back(name);
  return names;
}

}  // namespace qc
