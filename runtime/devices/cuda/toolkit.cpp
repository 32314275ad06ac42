#include "runtime/devices/cuda/toolkit.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "runtime/core/environment.h"
#include "runtime/core/shared_library.h"

namespace qc::cuda {
namespace {

namespace fs = std::filesystem;

// A relative folder would let the current one bring code.
std::vector<fs::path> folders_in(const char* variable) {
  std::vector<fs::path> folders;
  std::istringstream list{std::string(environment(variable))};
  for (std::string folder; std::getline(list, folder, ':');) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

// Adds what matches `pattern` below `folder`, whose own name is taken as it is.
void add_matches(std::vector<fs::path>& found, const fs::path& folder, std::string_view pattern) {
  std::string escaped;
  for (const char letter : folder.string()) escaped.append(letter == '/' ? "" : "\\").push_back(letter);
  glob_t matches{};
  if (glob(escaped.append("/").append(pattern).c_str(), GLOB_BRACE, nullptr, &matches) == 0)
    found.insert(found.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
}

std::vector<fs::path> find_library_folders() {
  constexpr std::string_view of_pip = "nvidia/*/lib";
  std::vector<fs::path> found;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    for (const fs::path& toolkit : folders_in(variable)) add_matches(found, toolkit, "{lib64,lib}");
  }
  // From a wheel, qc lies beside NVIDIA's packages.
  add_matches(found, installation_folder().parent_path(), of_pip);
  for (const fs::path& packages : folders_in("PYTHONPATH")) add_matches(found, packages, of_pip);
  std::vector<fs::path> prefixes;
  for (const fs::path& commands : folders_in("PATH")) prefixes.push_back(commands / "..");
  for (const fs::path& home : folders_in("HOME")) prefixes.push_back(home / ".local");
  for (const fs::path& prefix : prefixes)
    add_matches(found, prefix, std::string("lib/python3*/{site,dist}-packages/").append(of_pip));
  add_matches(found, "/", "{usr/local/cuda*,opt/cuda}/lib64");
  return found;
}

}  // namespace

std::vector<std::string> places_of(const std::string& file) {
  static const std::vector<fs::path> folders = find_library_folders();
  std::vector<std::string> places{file};
  for (const fs::path& folder : folders) {
    std::error_code is_missing;
    const std::string path = fs::canonical(folder / file, is_missing);
    if (!is_missing && std::ranges::count(places, path) == 0) places.push_back(path);
  }
  return places;
}

}  // namespace qc::cuda
