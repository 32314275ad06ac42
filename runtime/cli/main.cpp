#include "runtime/cli/commands.h"
#include "runtime/cli/process.h"

int main(int argc, char** argv) {
  return qc::cli::supervise([&] {
    const qc::cli::Invocation invocation = qc::cli::parse_command_line(argc, argv);
    return invocation.command ? invocation.command(invocation) : invocation.status;
  });
}
