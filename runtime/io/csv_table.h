// Delimited text, split into fields.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace qc {

class CsvTable {
 public:
  struct Row {
    int64_t line;  // Counted from 1.
    size_t first_field;
    size_t field_count;
  };

  // A space as `delimiter` stands for any run of spaces and tabs. Comment lines and rows with no text are
  // left out. The fields are trimmed and unquoted, and point into `text`.
  CsvTable(std::string_view text, char delimiter);

  std::span<const Row> rows() const { return rows_; }
  std::span<const std::string_view> fields(const Row& row) const {
    return {&fields_[row.first_field], row.field_count};
  }

 private:
  std::vector<Row> rows_;
  std::vector<std::string_view> fields_;
};

// The delimiter that finds most numbers in `text`. A decimal comma can only be it among quoted fields.
char guess_delimiter(std::string_view text, bool comma_is_decimal);

}  // namespace qc
