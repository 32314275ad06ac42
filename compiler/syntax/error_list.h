#pragma once

#include <string>
#include <vector>

#include "compiler/support/error.h"

namespace qc::syntax {

// Gathers the faults of a program, so that one run reports them all.
class ErrorList {
 public:
  // Keeps the first of each line, since the others tend to follow from it. Throws when there are too many.
  void add(Diagnostic diagnostic);
  void add(Location location, std::string message, std::string fix = {}) {
    add({location, std::move(message), std::move(fix)});
  }

  bool empty() const { return all_.empty(); }
  void throw_if_any();

  bool is_muted = false;  // Drops them all, for who wants the tokens of any text.
  bool ended_in_block = false;
  bool ended_early = false;  // Inside a bracket, an attribute or a continued line.

 private:
  std::vector<Diagnostic> all_;
  size_t dropped_ = 0;
};

}  // namespace qc::syntax
