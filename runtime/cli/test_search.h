// Finds the files and the functions that `qc test` runs.
#pragma once

#include <filesystem>
#include <set>
#include <span>

#include "compiler/syntax/ast.h"

namespace qc::cli {

struct TestFile {
  std::filesystem::path path;
  bool is_whole = false;
  std::set<std::string> names = {};  // From FILE.q::NAME.
};

// Each file once. It runs and parses nothing, and throws if a path does not exist.
std::vector<TestFile> find_test_files(std::span<const std::string> paths);

struct Test {
  std::string name;
  bool needs_arguments = false;
};

// In the order of the file, without those that it imports.
std::vector<Test> tests_of(const ast::Module& module);

}  // namespace qc::cli
