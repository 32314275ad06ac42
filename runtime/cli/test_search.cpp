#include "runtime/cli/test_search.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "compiler/sema/arity.h"
#include "compiler/support/error.h"
#include "runtime/cli/script_folders.h"

namespace qc::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "test_";

// As in `function [] = test_sum()` or `test_sum = () -> ...`.
bool may_define_test(std::string_view line) {
  line = line.substr(0, line.find_first_of("%\""));
  if (const size_t function = line.find("function"); function != line.npos) {
    const std::string_view head = line.substr(0, line.find('(', function));
    const size_t name = head.rfind(prefix);
    return name != head.npos && name > function && std::string_view(" \t=").find(head[name - 1]) != head.npos;
  }
  const size_t start = line.find_first_not_of(" \t\xEF\xBB\xBF");
  return start != line.npos && line.substr(start).starts_with(prefix) && line.find("->") != line.npos;
}

// It goes by the text, so that tests with a syntax error fail, and a broken script beside them does not.
bool may_hold_tests(const fs::path& path) {
  const std::string stem = path.stem().string();
  if (stem.starts_with(prefix) || stem.ends_with("_test")) return true;
  std::ifstream file(path);
  if (!file) return true;  // Loading it says why.
  for (std::string line; std::getline(file, line);) {
    if (may_define_test(line)) return true;
  }
  return false;
}

std::set<fs::path> search(const fs::path& folder) {
  std::set<fs::path> found;
  std::error_code failure;
  for (const fs::path& entry : scripts_and_folders_in(folder, failure)) {
    const fs::path path = folder == "." ? entry.filename() : entry;
    if (std::error_code gone; fs::is_directory(path, gone)) {
      found.merge(search(path));
    } else if (may_hold_tests(path)) {
      found.insert(path);
    }
  }
  if (failure) fail("cannot read the folder {}: {}", folder.string(), failure.message());
  return found;
}

}  // namespace

std::vector<TestFile> find_test_files(std::span<const std::string> paths) {
  std::vector<TestFile> files;
  std::map<fs::path, size_t> places;
  const auto add = [&](const fs::path& path) -> TestFile& {
    std::error_code missing;
    const fs::path identity = fs::canonical(path, missing);
    if (missing) fail("cannot read {}: {}", path.string(), missing.message());
    const auto [place, is_new] = places.try_emplace(identity, files.size());
    return is_new ? files.emplace_back(TestFile{path}) : files[place->second];
  };
  for (const std::string& path : paths) {
    std::error_code missing;
    if (fs::is_directory(path, missing)) {
      for (const fs::path& found : search(path)) add(found).is_whole = true;
    } else if (const size_t colons = path.rfind("::"); colons != path.npos && !fs::exists(path, missing)) {
      add(path.substr(0, colons)).names.insert(path.substr(colons + 2));
    } else {
      add(path).is_whole = true;
    }
  }
  return files;
}

std::vector<Test> tests_of(const ast::Module& module) {
  std::vector<Test> tests;
  for (const auto& statement : module.top_level.body) {
    const bool is_assignment =
        statement->kind == ast::StmtKind::Assign && statement->targets[0]->kind == ast::ExprKind::Name;
    const ast::Function* function = (is_assignment ? statement->value->function : statement->function).get();
    if (!function || function->kind == ast::FunctionKind::Kernel || function->constructs) continue;
    const std::string& name = is_assignment ? statement->targets[0]->text : function->name;
    if (!name.starts_with(prefix)) continue;
    const auto known = std::ranges::find(tests, name, &Test::name);
    Test& test = known != tests.end() ? *known : tests.emplace_back(Test{name, true});
    test.needs_arguments &= !Arity::of(*function).allows(0);
  }
  return tests;
}

}  // namespace qc::cli
