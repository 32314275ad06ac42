#include "runtime/io/csv_table.h"

#include <algorithm>

#include "runtime/io/csv_number.h"

namespace qc {
namespace {

constexpr size_t sample_bytes = 1 << 16;

class Scanner {
 public:
  Scanner(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool at_end() const { return at_ == text_.size(); }
  int64_t line() const { return line_; }

  void read_row(std::vector<std::string_view>& fields) {
    skip_padding();
    if (at_comment()) {
      while (!at_end_of_line()) ++at_;
    } else {
      do fields.push_back(read_field());
      while (skip_delimiter());
    }
    if (!at_end()) advance();
  }

 private:
  bool at(char c) const { return !at_end() && text_[at_] == c; }
  bool at_end_of_line() const { return at_end() || at('\n') || at('\r'); }
  bool at_delimiter() const { return at(delimiter_) || (delimiter_ == ' ' && at('\t')); }

  // A spreadsheet's #N/A and #DIV/0! are values.
  bool at_comment() const {
    const std::string_view word = text_.substr(at_, 8);
    return at('%') || (at('#') && !word.starts_with("#N/A") && !word.starts_with("#NAME?") &&
                       word.find('!') == word.npos);
  }

  void advance() {
    if (text_.substr(at_).starts_with("\r\n")) ++at_;
    if (at_end_of_line()) ++line_;
    ++at_;
  }

  void skip_padding() {
    while (at(' ') || (at('\t') && delimiter_ != '\t')) ++at_;
  }

  bool skip_delimiter() {
    if (!at_delimiter()) return false;
    ++at_;
    skip_padding();
    return delimiter_ != ' ' || !at_end_of_line();
  }

  // Where the quote at the cursor closes, if that also ends the field. Else the quote is just a character.
  size_t closing_quote() const {
    size_t close = text_.find('"', at_ + 1);
    while (close != text_.npos && text_.substr(close).starts_with("\"\"")) close = text_.find('"', close + 2);
    if (close == text_.npos) return close;
    Scanner after = *this;
    after.at_ = close + 1;
    if (delimiter_ != ' ') after.skip_padding();
    return after.at_delimiter() || after.at_end_of_line() ? close : text_.npos;
  }

  std::string_view read_field() {
    const size_t start = at_;
    const size_t close = at('"') ? closing_quote() : text_.npos;
    while (close != text_.npos && at_ <= close) advance();
    while (!at_delimiter() && !at_end_of_line()) ++at_;
    return trimmed(close == text_.npos ? text_.substr(start, at_ - start)
                                       : text_.substr(start + 1, close - start - 1));
  }

  std::string_view text_;
  char delimiter_;
  size_t at_ = 0;
  int64_t line_ = 1;
};

// How much of the text `delimiter` explains: the numbers in the rows that it splits, each with its delimiter.
size_t explained_bytes(std::string_view text, char delimiter) {
  const CsvTable table(text, delimiter);
  size_t bytes = 0;
  for (const CsvTable::Row& row : table.rows()) {
    if (row.field_count < 2) continue;
    for (const std::string_view field : table.fields(row)) {
      if (!field.empty() && (read_number(field, '.') || read_number(field, ','))) bytes += field.size() + 1;
    }
  }
  return bytes;
}

}  // namespace

CsvTable::CsvTable(std::string_view text, char delimiter) {
  for (Scanner scanner(text, delimiter); !scanner.at_end();) {
    Row row{scanner.line(), fields_.size(), 0};
    scanner.read_row(fields_);
    row.field_count = fields_.size() - row.first_field;
    if (std::any_of(fields_.end() - row.field_count, fields_.end(),
                    [](auto field) { return !field.empty(); })) {
      rows_.push_back(row);
    } else {
      fields_.resize(row.first_field);
    }
  }
}

char guess_delimiter(std::string_view text, bool comma_is_decimal) {
  // The end of the file has no titles.
  const std::string_view sample = text.substr(text.size() - std::min(text.size(), sample_bytes));
  char best = '\t';
  size_t most = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (delimiter == ',' && comma_is_decimal && text.find('"') == text.npos) continue;
    if (const size_t bytes = explained_bytes(sample, delimiter); bytes > most) {
      best = delimiter;
      most = bytes;
    }
  }
  return best;
}

}  // namespace qc
