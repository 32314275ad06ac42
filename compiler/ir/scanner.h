// Reads the IR's text, a line at a time and a word at a time. Each mistake is an Error that names the line.
#pragma once

#include <vector>

#include "compiler/ir/ir.h"

namespace qc::ir {

class Scanner {
 public:
  Scanner(std::string_view text, int first_line);

  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;
  int line() const { return line_; }

  // The current line must have been read to its end. Empty lines and comments are passed over.
  void next_line();
  void skip_line();
  bool is_line_over() const { return rest_.empty(); }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  // A word must end where `token` does.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  // The place of the accepted one among `words`.
  std::optional<int> accept_one_of(std::span<const char* const> words);

  std::string_view word();
  std::string quoted();
  std::string name();  // A word, or quoted.
  int64_t integer();
  Interval range();  // Of floats if it is written with them.
  Value type();      // With its lanes.
  bool is_at_constant() const;
  Value constant();

  // Such as `%sum.3`, whose name is "sum", or `%3`, which has none.
  struct Label {
    std::string_view text;
    std::string name;
  };
  Label label(char sigil);

 private:
  std::string_view take(size_t count);
  size_t word_length() const;

  std::string_view rest_;   // Of the line, with no space first.
  std::string_view later_;  // The lines after it.
  const char* taken_end_ = nullptr;
  int line_;
};

}  // namespace qc::ir
