#include "runtime/builtins/figures.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"
#include "runtime/cli/profile_report.h"
#include "runtime/core/console.h"
#include "runtime/interp/session.h"
#include "runtime/io/file.h"
#include "runtime/launch/launcher.h"

namespace qc::cli {

int run_command(const Invocation& invocation) {
  if (!invocation.code && invocation.file.empty()) {
    write_message("qc: error: give a file to run, or -e CODE\n");
    return status_usage;
  }
  exit_on_interrupt(true);
  std::optional<Profile> profile;
  if (invocation.options.profile || !invocation.trace.empty()) profile.emplace();
  Session session(invocation.options);
  // Errors point into the session's files, so they are reported while it lives.
  const int status = status_of([&] {
    if (invocation.options.device != "auto") session.launcher().device();
    if (invocation.code) {
      session.run_text("<command line>", *invocation.code);
    } else {
      session.run_file(invocation.file, invocation.arguments);
    }
    return 0;
  });
  if (status == status_error) finish_figures(session);  // A plot made before the error may explain it.
  if (invocation.options.profile) write_message(profile_tables(*profile));
  if (!invocation.trace.empty()) write_file(invocation.trace, chrome_trace(*profile));
  return status;
}

}  // namespace qc::cli
