// Delimited text, split into fields: what `csvread` and `readtable` share. Errors give the cause alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/file.h"

namespace qc {

struct CsvOptions {
  std::optional<int64_t> skipped_lines;
  int64_t skipped_columns = 0;
  std::optional<char> decimal_mark;  // Else the file must show it.
};

template <class... Args>
[[noreturn]] void refuse(std::string_view fix, fmt::format_string<Args...> format, Args&&... args) {
  throw Error({}, fmt::format(format, std::forward<Args>(args)...), std::string(fix));
}

// In quotes and cut short, for a message.
std::string excerpt(std::string_view field);

// A file's bytes as UTF-8. What is not Unicode is taken for Windows-1252, as Excel saves it in the West.
std::string csv_text(std::string file, Doubts& doubts);

struct CsvField {
  std::string_view text;    // Trimmed and unquoted.
  std::string_view quoted;  // All that stands between the quotes, if there are any.

  bool empty() const { return text.empty(); }
};

struct CsvRow {
  std::vector<CsvField> fields;
  int64_t line = 0;  // Counted from 1.
  int64_t line_count = 0;
  bool follows_blank = false;
  bool is_marked = false;  // It starts with # or %, as a comment does, and some names and labels.
  bool is_remark = false;  // And a space or another mark follows that.
  bool ends_with_return = false;

  size_t filled_width() const;
};

// Goes through the rows that have some text. The fields point into that text.
class CsvScanner {
 public:
  // A space as `delimiter` stands for any run of spaces and tabs, and a NUL for none.
  CsvScanner(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool read(CsvRow& row);
  void skip_lines(int64_t count);

  std::string_view rest() const { return text_.substr(at_); }
  char delimiter() const { return delimiter_; }
  void set_delimiter(char delimiter) { delimiter_ = delimiter; }

 private:
  bool at_end() const { return at_ == text_.size(); }
  bool at(char c) const { return !at_end() && text_[at_] == c; }
  bool at_end_of_line() const { return at_end() || at('\n') || at('\r'); }
  bool at_delimiter() const { return at(delimiter_) || (delimiter_ == ' ' && at('\t')); }
  void advance();
  void skip_padding();
  bool skip_delimiter();
  size_t closing_quote(bool stays_in_line) const;
  CsvField read_field(bool stays_in_line);
  void read_line(CsvRow& row);

  std::string_view text_;
  char delimiter_;
  size_t at_ = 0;
  int64_t line_ = 1;
};

// How much of a row its delimiter explains: the bytes of its numbers, each with its delimiter.
size_t explained_bytes(const CsvRow& row);

}  // namespace qc
