#include "runtime/cli/script_folders.h"

#include <algorithm>

namespace qc::cli {

namespace fs = std::filesystem;

// Hidden files belong to other tools, and a link to a folder could lead in a circle.
std::vector<fs::path> scripts_and_folders_in(const fs::path& folder, std::error_code& error) {
  std::error_code ignored;
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    const bool is_script = path.extension() == ".q" && entry->is_regular_file(ignored);
    const bool is_folder = entry->is_directory(ignored) && !entry->is_symlink(ignored);
    if ((is_script || is_folder) && !path.filename().string().starts_with('.')) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace qc::cli
