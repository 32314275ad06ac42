#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <vector>

#include "compiler/support/source.h"

namespace qc {

struct Note {
  Location location;
  std::string text;
};

struct Diagnostic {
  Location location;  // Empty until someone who knows the place fills it in.
  std::string message;
  std::string fix;
  std::vector<Note> notes;
  bool is_warning = false;
};

// "FILE:LINE:COL: error: ...", the source line, a caret, the fix and the notes.
std::string render(const Diagnostic& diagnostic, bool colour = false);

// A fault in the user's program or its input.
class Error : public std::exception {
 public:
  explicit Error(std::string message) : Error({}, std::move(message)) {}
  Error(Location location, std::string message, std::string fix = {})
      : diagnostics{{location, std::move(message), std::move(fix)}} {}
  explicit Error(std::vector<Diagnostic> all) : diagnostics(std::move(all)) {}

  const char* what() const noexcept override { return diagnostics.front().message.c_str(); }
  Diagnostic& first() { return diagnostics.front(); }

  std::vector<Diagnostic> diagnostics;  // Never empty.
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail(Location location, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(location, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace qc
