#include <algorithm>
#include <iostream>
#include <sstream>

#include "compiler/sema/imports.h"
#include "compiler/syntax/format.h"
#include "compiler/syntax/parser.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"
#include "runtime/cli/script_folders.h"
#include "runtime/core/console.h"
#include "runtime/io/file.h"

namespace qc::cli {
namespace {

namespace fs = std::filesystem;

std::string read_standard_input() {
  std::ostringstream text;
  text << std::cin.rdbuf();
  poll_interrupt();
  if (std::ferror(stdin)) fail("cannot read standard input");
  return text.str();
}

int format_file(const std::string& path, bool only_checks) {
  const bool is_piped = path == "-";
  SourceFile file{is_piped ? "<stdin>" : path};
  return status_of([&] {
    const std::string original = file.text = is_piped ? read_standard_input() : sema::read_source(path, {});
    syntax::prepare_text(file);
    const std::string formatted = syntax::format_source(file);
    if (only_checks && formatted != original) {
      write_output(file.path + "\n");
      return status_error;
    }
    if (is_piped && !only_checks) write_output(formatted);
    if (!is_piped && formatted != original) write_file(path, formatted);
    return 0;
  });
}

int format_all(const std::vector<fs::path>& paths, bool only_checks) {
  int status = 0;
  for (const fs::path& path : paths) {
    const auto format = [&] {
      poll_interrupt();
      std::error_code error;
      if (path == "-" || !fs::is_directory(path, error)) return format_file(path, only_checks);
      const std::vector<fs::path> inside = scripts_and_folders_in(path, error);
      if (error) fail("cannot read {}: {}", path.string(), error.message());
      return format_all(inside, only_checks);
    };
    status = std::max(status, status_of(format));
    if (status == status_interrupted) break;
  }
  return status;
}

}  // namespace

int fmt_command(const Invocation& invocation) {
  return format_all({invocation.files.begin(), invocation.files.end()}, invocation.options.check);
}

}  // namespace qc::cli
