// Moves the prompt among the calls that an error ended, so that their variables can be looked at.
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "runtime/cli/repl/repl.h"
#include "runtime/core/console.h"

namespace qc::cli {
namespace {

std::string name_of(const FailedCall& call) {
  return call.function->name.empty() ? "a lambda" : fmt::format("`{}`", call.function->name);
}

}  // namespace

// A slip at the top level ends no call, and leaves those of the error before it.
void Repl::note_failure() {
  std::vector<FailedCall> calls = session_->take_failed_calls();
  if (calls.empty()) return;
  later_calls_.assign(std::make_move_iterator(calls.rbegin()), std::make_move_iterator(calls.rend()));
  if (editor_ && entries_ > 0)
    write_message(fmt::format(":debug shows the variables of {}\n", name_of(later_calls_.back())));
}

void Repl::move_to(size_t depth) {
  if (depth_ > 0) calls_[depth_ - 1].variables = session_->remove_overlay();
  depth_ = depth;
  if (depth_ > 0) session_->overlay(calls_[depth_ - 1].variables);
}

std::string Repl::place_text() const {
  if (depth_ == 0) return "You are at the top level.\n";
  const FailedCall& call = calls_[depth_ - 1];
  std::vector<std::string> names;
  for (const auto& [name, value] : call.variables) {
    if (value.is_defined()) names.push_back(name);
  }
  return fmt::format(
      "You are in {} at {}, {}{}. {}:top goes to the top level.\n", name_of(call), call.place.file_and_line(),
      names.empty() ? "which has no variables" : "and can look at its variables: ", fmt::join(names, ", "),
      depth_ > 1 ? ":up goes to its caller, and " : "");
}

void Repl::at_top_level(const std::function<void()>& action) {
  const size_t depth = depth_;
  move_to(0);
  try {
    action();
  } catch (...) {
    move_to(depth);
    throw;
  }
  move_to(depth);
}

void Repl::debug(const std::string&) {
  if (calls_.empty() && later_calls_.empty()) fail("no error has happened in one of your functions");
  move_to(0);
  if (!later_calls_.empty()) calls_ = std::exchange(later_calls_, {});
  move_to(calls_.size());
  write_message(place_text());
}

void Repl::up(const std::string&) {
  if (depth_ > 0) move_to(depth_ - 1);
  write_message(place_text());
}

void Repl::down(const std::string&) {
  if (depth_ == 0 && !later_calls_.empty()) calls_ = std::exchange(later_calls_, {});
  move_to(std::min(depth_ + 1, calls_.size()));
  write_message(place_text());
}

void Repl::top(const std::string&) {
  move_to(0);
  write_message(place_text());
}

}  // namespace qc::cli
