#include "compiler/syntax/error_list.h"

#include <algorithm>

#include "compiler/syntax/source_limits.h"

namespace qc::syntax {

void ErrorList::add(Diagnostic diagnostic) {
  if (is_muted) return;
  const Location at = diagnostic.location;
  auto on_this_line = [&](const Diagnostic& other) {
    return other.location.file == at.file && other.location.line == at.line;
  };
  if (std::ranges::any_of(all_, on_this_line)) {
    // A file that is no program at all can have a million in one line.
    if (++dropped_ > max_errors * max_errors) throw_if_any();
    return;
  }
  // In order of line within each file.
  auto later = std::ranges::find_if(all_, [&](const Diagnostic& other) {
    return other.location.file == at.file && other.location.line > at.line;
  });
  all_.insert(later, std::move(diagnostic));
  if (all_.size() < max_errors) return;
  all_.back().notes.push_back({{}, fmt::format("stopped after {} errors", max_errors)});
  throw_if_any();
}

void ErrorList::throw_if_any() {
  if (!empty()) throw Error(std::move(all_));
}

}  // namespace qc::syntax
