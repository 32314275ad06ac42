#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"
#include "runtime/core/console.h"
#include "runtime/interp/session.h"
#include "runtime/launch/launcher.h"

namespace qc::cli {

int run_command(const Invocation& invocation) {
  if (!invocation.code && invocation.file.empty()) {
    write_message("qc: error: give a file to run, or -e CODE\n");
    return status_usage;
  }
  exit_on_interrupt(true);
  Session session(invocation.options);
  // Errors point into the session's files, so they are reported while it lives.
  return status_of([&] {
    if (invocation.options.device != "auto") session.launcher().device();
    if (invocation.code) {
      session.run_text("<command line>", *invocation.code);
    } else {
      session.run_file(invocation.file, invocation.arguments);
    }
    return 0;
  });
}

}  // namespace qc::cli
