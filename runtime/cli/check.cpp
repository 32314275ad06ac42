#include "runtime/cli/check.h"

#include <algorithm>

#include "compiler/infer/static_host.h"
#include "compiler/sema/check.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"
#include "runtime/core/console.h"
#include "runtime/interp/known_names.h"

namespace qc::cli {
namespace {

int check_file(const std::string& file, const Options& options) {
  Program program(options.import_folders, options.quasar);
  return status_of([&] {
    const std::vector<Diagnostic> found = find_faults(program, file, options.scalar);
    for (const Diagnostic& diagnostic : found) report(diagnostic);
    return std::ranges::all_of(found, &Diagnostic::is_warning) ? 0 : status_error;
  });
}

}  // namespace

std::vector<Diagnostic> find_faults(Program& program, const std::string& file, Type scalar) {
  try {
    const ast::Module& module = program.load_file(file);
    std::vector<Diagnostic> found = sema::check(program, module, interp::builtin_arities());
    if (!std::ranges::all_of(found, &Diagnostic::is_warning)) return found;
    for (Diagnostic& fault : lower::check_kernels(program, module, scalar)) {
      if (std::ranges::count(found, fault.location, &Diagnostic::location) == 0)
        found.push_back(std::move(fault));
    }
    return found;
  } catch (Error& error) {
    return std::move(error.diagnostics);
  }
}

int check_command(const Invocation& invocation) {
  int status = 0;
  for (const std::string& file : invocation.files)
    status = std::max(status, check_file(file, invocation.options));
  return status;
}

}  // namespace qc::cli
