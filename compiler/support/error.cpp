#include "compiler/support/error.h"

namespace qc {
namespace {

std::string place(Location location) {
  return location ? fmt::format("{}:{}", location.file_and_line(), location.column) : "qc";
}

}  // namespace

std::string render(const Diagnostic& diagnostic, bool /*colour*/) {
  const Location& at = diagnostic.location;
  std::string text =
      fmt::format("{}: {}: {}\n", place(at), diagnostic.is_warning ? "warning" : "error", diagnostic.message);
  if (at) text += fmt::format("  {}\n  {:>{}}\n", at.file->line(at.line), "^", at.column);
  if (!diagnostic.fix.empty()) text += fmt::format("  fix: {}\n", diagnostic.fix);
  for (const Note& note : diagnostic.notes)
    text += fmt::format("{}: note: {}\n", place(note.location), note.text);
  return text;
}

}  // namespace qc
