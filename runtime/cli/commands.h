// The subcommands. command_line.cpp declares their options, and each has a file of its own.
#pragma once

#include <optional>

#include "runtime/core/options.h"

namespace qc::cli {

struct Invocation {
  // Returns the exit status. Null if the command line was all that there was to do.
  int (*command)(const Invocation&) = nullptr;
  int status = 0;

  Options options;
  std::string file;
  std::vector<std::string> arguments;   // For the script's `main`.
  std::optional<std::string> code;      // -e
  bool stays = false;                   // -i
  std::string trace;                    // --trace
  std::vector<std::string> files;       // Of `qc check`, `qc fmt` and `qc test`.
  std::vector<std::string> devices;     // Of `qc test`.
  std::vector<std::string> name_parts;  // -k
  std::string action;                   // Of `qc cache`.
  std::string target = "opencl";        // Of `qc compile`.
  std::string output;
  bool manifest = false;

  std::vector<std::string> chosen_devices() const {
    return devices.empty() ? std::vector{options.device} : devices;
  }
  bool opens_prompt() const { return stays || (!code && file.empty()); }
};

constexpr int status_error = 1;
constexpr int status_usage = 2;
constexpr int status_interrupted = 130;

Invocation parse_command_line(int argc, char** argv);

int run_command(const Invocation& invocation);
int compile_command(const Invocation& invocation);
std::vector<std::string> compile_targets();
int repl_command(const Invocation& invocation);
int check_command(const Invocation& invocation);
int fmt_command(const Invocation& invocation);
int test_command(const Invocation& invocation);
int lsp_command(const Invocation& invocation);
int devices_command(const Invocation& invocation);
int cache_command(const Invocation& invocation);

}  // namespace qc::cli
