#include <algorithm>

#include "runtime/builtins/figures.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"
#include "runtime/cli/profile_report.h"
#include "runtime/core/console.h"
#include "runtime/interp/known_names.h"
#include "runtime/interp/session.h"
#include "runtime/io/file.h"
#include "runtime/launch/launcher.h"

namespace qc::cli {
namespace {

// If a run stops at a fault that can be seen without running, the others that can are reported with it.
void add_other_faults(Error& error, Program& program, const ast::Module& module) {
  const Location at = error.first().location;
  std::vector<Diagnostic> found = sema::check(program, module, interp::builtin_arities());
  const auto is_the_error = [&](const Diagnostic& other) {
    return other.location.file == at.file && other.location.line == at.line;
  };
  // In a kernel, only the checker can tell a misspelt name from a function that is for the host.
  const auto same = std::ranges::find_if(found, is_the_error);
  if (same != found.end() && same->location == at && error.first().fix.empty() && !same->fix.empty()) {
    error.first().message = same->message;
    error.first().fix = same->fix;
  }
  std::erase_if(found, [](const Diagnostic& diagnostic) { return diagnostic.is_warning; });
  if (std::erase_if(found, is_the_error) > 0) std::ranges::move(found, std::back_inserter(error.diagnostics));
}

void run(Session& session, const Invocation& invocation) {
  try {
    if (invocation.code) {
      session.run_text("<command line>", *invocation.code);
    } else {
      session.run_file(invocation.file, invocation.arguments);
    }
  } catch (Error& error) {
    if (session.current_module()) add_other_faults(error, session.program(), *session.current_module());
    throw;
  }
}

}  // namespace

int run_command(const Invocation& invocation) {
  if (invocation.opens_prompt()) return repl_command(invocation);
  exit_on_interrupt(true);
  std::optional<Profile> profile;
  if (invocation.options.profile || !invocation.trace.empty()) profile.emplace();
  Session session(invocation.options);
  // Errors point into the session's files, so they are reported while it lives.
  const int status = status_of([&] {
    session.launcher().device();
    run(session, invocation);
    return 0;
  });
  if (status == status_error) finish_figures(session);  // A plot made before the error may explain it.
  if (invocation.options.profile) write_message(profile_tables(*profile));
  if (!invocation.trace.empty()) write_file(invocation.trace, chrome_trace(*profile));
  return status;
}

}  // namespace qc::cli
