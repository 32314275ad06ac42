#include "runtime/builtins/tables.h"

namespace qc {
namespace {

const std::map<std::string_view, const Builtin*>& registry() {
  static const auto by_name = [] {
    const Builtins tables[] = {
        container_builtins(),  figure_builtins(), file_builtins(),           fourier_builtins(),
        help_builtins(),       image_builtins(),  linear_algebra_builtins(), make_builtins(),
        order_builtins(),      region_builtins(), scan_builtins(),           shape_builtins(),
        statistics_builtins(), system_builtins(), text_builtins(),           folder_builtins(),
        plain_file_builtins(), string_builtins(), volume_builtins(),
    };
    std::map<std::string_view, const Builtin*> all;
    for (const Builtins table : tables) {
      for (const Builtin& builtin : table) all[builtin.name] = &builtin;
    }
    return all;
  }();
  return by_name;
}

}  // namespace

const Builtin* find_builtin(std::string_view name) {
  const auto found = registry().find(name);
  return found == registry().end() ? nullptr : found->second;
}

std::vector<std::string_view> builtin_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, builtin] : registry()) names.push_back(name);
  return names;
}

}  // namespace qc
