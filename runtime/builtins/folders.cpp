// Listing and making folders.
#include <fnmatch.h>

#include <algorithm>
#include <clocale>

#include "runtime/builtins/containers.h"
#include "runtime/builtins/files.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

// `fileparts` gives "" for the working folder.
fs::path folder_argument(const Call& call) { return call.string(0).empty() ? "" : path_argument(call, 0); }

fs::path or_here(const fs::path& folder) { return folder.empty() ? "." : folder; }

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(or_here(path), ignored);
}

// In UTF-8, so that `?` is one character of any length.
bool matches(const std::string& pattern, const std::string& name) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t usual = uselocale(utf8);
  const int result = fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD | FNM_NOESCAPE);
  uselocale(usual);
  return result == 0;
}

// Sorts as a person would: a run of digits by its value, and a folder before a longer name.
std::string natural_key(std::string_view path) {
  std::string key;
  while (!path.empty()) {
    std::string_view digits = path.substr(0, path.find_first_not_of("0123456789"));
    if (digits.empty()) key += path[0] == '/' ? '\0' : path[0];
    path.remove_prefix(std::max<size_t>(digits.size(), 1));
    if (digits.empty()) continue;
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    key += fmt::format("{:03}{}", digits.size(), digits);
  }
  return key;
}

// glob(3) would take the brackets of a folder "run [1]" for a set of characters, and find nothing.
class Search {
 public:
  explicit Search(Context& context) : context_(context) {}

  std::vector<std::string> run(const fs::path& pattern) {
    const fs::path whole = is_folder(pattern) ? pattern / "*" : pattern;
    std::vector<fs::path> parts(whole.begin(), whole.end());
    if (parts.back() == "**") parts.emplace_back("*");
    follow("", parts, true);
    std::ranges::sort(found_);
    std::vector<std::string> paths;
    for (auto& [key, path] : found_) {
      if (paths.empty() || paths.back() != path) paths.push_back(std::move(path));
    }
    return paths;
  }

 private:
  void warn(const fs::path& folder, const std::string& cause) {
    context_.warn(fmt::format("`dir` cannot list \"{}\": {}", folder.string(), cause), "");
  }

  std::vector<std::string> names_in(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(or_here(folder), error); entry != end(entry); entry.increment(error))
      names.push_back(entry->path().filename());
    if (error) warn(folder, error.message());
    return names;
  }

  // Brackets stand for themselves if some name has them so.
  std::vector<std::string> matching(const fs::path& folder, const std::string& pattern) {
    std::string plain;
    for (const char c : pattern) plain += c == '[' ? "[[]" : std::string(1, c);
    std::vector<std::string> names = names_in(folder);
    const bool is_plain = std::ranges::any_of(names, [&](const auto& name) { return matches(plain, name); });
    std::erase_if(names, [&](const auto& name) { return !matches(is_plain ? plain : pattern, name); });
    return names;
  }

  // `is_named`: no wildcard led to `path`, so the user expects it to be there.
  void follow(const fs::path& path, std::span<const fs::path> parts, bool is_named) {
    poll_interrupt();
    if (parts.empty()) {
      found_.emplace_back(natural_key(path.native()), path);
      return;
    }
    if (!is_named && !is_folder(path)) return;
    const std::string& part = parts[0].native();
    if (part == "**") {
      follow(path, parts.subspan(1), false);
      for (const std::string& name : matching(path, "*")) {
        std::error_code ignored;
        if (!fs::is_symlink(path / name, ignored)) follow(path / name, parts, false);
      }
    } else if (is_present(path / part)) {
      follow(path / part, parts.subspan(1), is_named);
    } else if (part.find_first_of("*?[") != part.npos) {
      for (const std::string& name : matching(path, part)) follow(path / name, parts.subspan(1), false);
    } else if (is_named) {
      std::error_code error;
      std::ignore = fs::status(path / part, error);
      warn(path / part, error.message());
    }
  }

  Context& context_;
  std::vector<std::pair<std::string, std::string>> found_;  // Each path behind its key.
};

Results list_folder(const Call& call) {
  return {cell_of_strings(Search(call.context).run(folder_argument(call)))};
}

Results make_folder(const Call& call) {
  const fs::path path = or_here(folder_argument(call));
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("cannot make the folder \"{}\": {}", path.string(), error.message());
  return {};
}

Results exists(const Call& call) {
  return {Number::of_integer(is_present(folder_argument(call)), Type::Bool)};
}

}  // namespace

Builtins folder_builtins() {
  static constexpr Builtin table[] = {
      {"dir", 1, 1, list_folder},
      {"exist", 1, 1, exists},
      {"mkdir", 1, 1, make_folder},
  };
  return table;
}

}  // namespace qc
