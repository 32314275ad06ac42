// Finding the table in a text: its delimiter, its header and its rows. Errors give the cause alone.
#pragma once

#include <functional>

#include "runtime/io/csv_table.h"

namespace qc {

class TableLayout {
 public:
  // With `skipped_lines`, the header is the row after them, whatever it holds.
  TableLayout(std::string_view text, const CsvOptions& options, Doubts& doubts);

  char delimiter() const { return body_.delimiter(); }
  // Its fields are empty if the file has none.
  const CsvRow& header() const { return header_; }

  // Visits the rows of data, each with as many fields as the header. Throws if one does not fit it.
  void for_each_row(Doubts& doubts, const std::function<void(const CsvRow&)>& visit) const;

 private:
  bool is_comment(const CsvRow& row) const;
  bool is_footer(const CsvRow& row, CsvScanner after, int64_t& data_line) const;
  [[noreturn]] void refuse_width(const CsvRow& row) const;

  CsvScanner body_;
  CsvRow header_;
  bool starts_with_numbers_ = false;  // In the first column.
};

}  // namespace qc
