#include "compiler/sema/imports.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "compiler/sema/library_index.h"
#include "compiler/support/error.h"
#include "compiler/support/spelling.h"
#include "compiler/syntax/source_limits.h"

namespace qc::sema {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_imports[] = {
    "imfilter.q", "immedfilt.q", "system.q",       "linalg.q",     "inttypes.q",      "colortransform.q",
    "imhist.q",   "imresize.q",  "immorphology.q", "imboundary.q", "parallelblocks.q"};

std::vector<std::string> library_file_names() {
  std::vector<std::string> names(std::begin(standard_imports), std::end(standard_imports));
  for (const EmbeddedFile& module : module_files())
    if (!is_private_name(module.name)) names.emplace_back(module.name);
  return names;
}

bool is_assembly(const std::string& path) { return lower_case(path).ends_with(".dll"); }

fs::path source_path(std::string written) {
  if (is_assembly(written)) written.replace(written.size() - 3, 3, "q");
  std::ranges::replace(written, '\\', '/');
  return written;
}

// A path from a drive or a share of Windows is of another computer, and so is the folder in which an assembly
// was built. Their last parts are tried too, longest first.
std::vector<fs::path> paths_to_try(const std::string& written) {
  std::vector<fs::path> paths{source_path(written)};
  if (!is_assembly(written) && paths[0] != written) paths.insert(paths.begin(), written);
  if (!is_assembly(written) && written.find(':') != 1 && !written.starts_with('\\')) return paths;
  const std::string whole = paths.back().string();
  for (size_t slash = whole.find('/'); slash != std::string::npos; slash = whole.find('/', slash + 1))
    paths.emplace_back(whole.substr(slash + 1));
  return paths;
}

[[noreturn]] void refuse_missing(const ast::Expr& path, std::span<const fs::path> folders) {
  std::vector<std::string> names = library_file_names();
  std::string searched;
  for (const fs::path& folder : folders) {
    fs::path readable = folder.empty() ? "." : folder;
    searched += (searched.empty() ? "" : ", ") + readable.string();
    std::error_code ignored;
    for (fs::directory_iterator entry(readable, ignored), end; entry != end; entry.increment(ignored))
      if (entry->path().extension() == ".q") names.push_back(entry->path().filename().string());
  }
  if (is_assembly(path.text))
    throw Error(path.location, fmt::format("cannot import \"{}\": qc loads no `.dll` files", path.text),
                fmt::format("write its functions in \"{}\", which qc looks for in {}",
                            imported_file_name(path.text), searched));
  std::string fix = did_you_mean(imported_file_name(path.text), names);
  throw Error(path.location, fmt::format("cannot find \"{}\" to import; looked in {}", path.text, searched),
              fix.empty() ? "name its folder with -I or in QC_PATH" : fix);
}

}  // namespace

std::vector<fs::path> folders_of_qc_path() {
  std::vector<fs::path> folders;
  const char* list = std::getenv("QC_PATH");
  for (std::string_view rest = list ? list : ""; !rest.empty();) {
    std::string_view folder = rest.substr(0, rest.find(':'));
    if (!folder.empty()) folders.emplace_back(folder);
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
  }
  return folders;
}

fs::path file_identity(const fs::path& path) {
  std::error_code failure;
  const fs::path identity = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return failure ? path : identity;
}

std::map<fs::path, std::shared_ptr<const std::string>>& unsaved_files() {
  static std::map<fs::path, std::shared_ptr<const std::string>> texts;
  return texts;
}

std::string imported_file_name(const std::string& path) { return source_path(path).filename().string(); }

bool is_quasar_assembly(const std::string& path) {
  return is_assembly(path) && lower_case(imported_file_name(path)).starts_with("quasar.");
}

std::optional<fs::path> find_import(const ast::Expr& path, std::span<const fs::path> folders) {
  if (path.location.file->is_library) return {};
  fs::path importer = path.location.file->path;
  std::vector<fs::path> searched{importer.parent_path()};
  searched.insert(searched.end(), folders.begin(), folders.end());
  const std::vector<fs::path> names = paths_to_try(path.text);
  const bool is_standard = is_assembly(path.text)
                               ? is_quasar_assembly(path.text)
                               : std::ranges::count(library_file_names(), names.back().string()) > 0;
  for (const fs::path& name : names) {
    for (const fs::path& folder : searched) {
      std::error_code ignored;
      const fs::path identity = file_identity(folder / name);
      // A script called imfilter.q that imports "imfilter.q" means the library's, and so for an assembly.
      if ((fs::is_regular_file(folder / name, ignored) || unsaved_files().contains(identity)) &&
          !((is_standard || is_assembly(path.text)) && identity == file_identity(importer)))
        return folder / name;
    }
  }
  if (is_standard) return {};
  refuse_missing(path, searched);
}

std::string read_source(const fs::path& path, Location named_at) {
  if (const auto unsaved = unsaved_files().find(file_identity(path)); unsaved != unsaved_files().end())
    return *unsaved->second;
  std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text;
  char buffer[1 << 14];
  while (file && text.size() <= syntax::max_source_bytes && !std::feof(file.get()) &&
         !std::ferror(file.get()))
    text.append(buffer, std::fread(buffer, 1, sizeof buffer, file.get()));
  if (!file || std::ferror(file.get()))
    fail(named_at, "cannot read {}: {}", path.string(), std::strerror(errno));
  return text;
}

}  // namespace qc::sema
