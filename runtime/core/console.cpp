#include "runtime/core/console.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/core/held_output.h"
#include "runtime/core/status_line.h"

namespace qc {

std::atomic<bool> interrupt_requested;

void write_output(std::string_view text) {
  release_held_output();
  erase_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    fail("cannot write to standard output: {}", std::strerror(errno));
  }
}

void write_message(std::string_view text) {
  release_held_output();
  erase_progress();
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void report(const Diagnostic& diagnostic) {
  const char* no_colour = std::getenv("NO_COLOR");
  write_message(render(diagnostic, isatty(STDERR_FILENO) && !(no_colour && *no_colour)));
}

}  // namespace qc
