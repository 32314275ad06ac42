#include "runtime/io/csv_table.h"

#include <algorithm>
#include <functional>

#include "runtime/core/console.h"
#include "runtime/io/csv_number.h"
#include "runtime/io/text_encoding.h"

namespace qc {

std::string excerpt(std::string_view field) {
  size_t length = std::min<size_t>(field.size(), 40);
  while (length < field.size() && (field[length] & 0xC0) == 0x80) ++length;  // The rest of a character.
  std::string text(field.substr(0, length));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, '?');
  return fmt::format("\"{}{}\"", text, field.size() > length ? "..." : "");
}

// A table that was copied from a web page or a chat may bring the lines of backquotes around it. They become
// blank.
static void remove_fence(std::string& text) {
  constexpr std::string_view fence = "```";
  if (!text.starts_with(fence)) return;
  const size_t last_line = text.find_last_of("\r\n", text.find_last_not_of(" \r\n")) + 1;
  if (last_line == 0 || text.compare(last_line, fence.size(), fence) != 0) return;
  text.resize(last_line);
  text.erase(0, text.find_first_of("\r\n"));
}

std::string csv_text(std::string file, Doubts& doubts) {
  if (file.starts_with("PK\3\4") || file.starts_with("\xD0\xCF\x11"))
    fail("it is a workbook or an archive: save the sheet as CSV");
  if (file.starts_with(gzip_signature)) fail("it is compressed: unpack it with gunzip");
  if (!file.empty()) refuse_placeholder(file);
  std::string text = without_byte_order_mark(std::move(file));
  if (const size_t zero = text.find('\0'); zero != text.npos) {
    fail("it is not text, or is UTF-16 with no byte order mark: line {} has a NUL byte",
         1 + std::count(text.data(), &text[zero], '\n'));
  }
  if (text.ends_with('\x1A')) text.pop_back();  // DOS marked the end of a file.
  remove_fence(text);
  if (is_utf8(text)) return text;
  // Western words seldom have three accents in a row, and those of other scripts nearly always.
  const auto is_at_least = [](unsigned char c, int least) { return c >= least; };
  if (std::search_n(text.begin(), text.end(), 3, 0x80, is_at_least) != text.end())
    doubts.push_back({"the text is not Unicode, and is read as Windows-1252", "save it as UTF-8"});
  return from_windows_1252(std::move(text));
}

size_t CsvRow::filled_width() const {
  return fields.rend() - std::find_if_not(fields.rbegin(), fields.rend(), std::mem_fn(&CsvField::empty));
}

void CsvScanner::advance() {
  // Python's csv module ends lines with CR CR LF on Windows, unless it is told not to.
  if (at('\r')) at_ += rest().starts_with("\r\n") ? 1 : rest().starts_with("\r\r\n") ? 2 : 0;
  if (at_end_of_line()) ++line_;
  ++at_;
}

void CsvScanner::skip_lines(int64_t count) {
  for (const int64_t first = line_; line_ - first < count && !at_end();) advance();
}

void CsvScanner::skip_padding() {
  while (at(' ') || (at('\t') && delimiter_ != '\t')) ++at_;
}

bool CsvScanner::skip_delimiter() {
  if (!at_delimiter()) return false;
  ++at_;
  skip_padding();
  return delimiter_ != ' ' || !at_end_of_line();
}

// Where the quote at the cursor closes, if that also ends the field. Else the quote is just a character.
size_t CsvScanner::closing_quote(bool stays_in_line) const {
  size_t close = text_.find('"', at_ + 1);
  while (close != text_.npos && text_.substr(close).starts_with("\"\"")) close = text_.find('"', close + 2);
  if (close == text_.npos || (stays_in_line && text_.substr(0, close).find_first_of("\r\n", at_) < close))
    return text_.npos;
  CsvScanner after = *this;
  after.at_ = close + 1;
  if (delimiter_ != ' ') after.skip_padding();
  return after.at_delimiter() || after.at_end_of_line() ? close : text_.npos;
}

CsvField CsvScanner::read_field(bool stays_in_line) {
  const size_t start = at_;
  const size_t close = at('"') ? closing_quote(stays_in_line) : text_.npos;
  while (close != text_.npos && at_ <= close) advance();
  const char other = delimiter_ == ' ' ? '\t' : delimiter_;
  const auto ends_field = [&](char c) { return c == delimiter_ || c == other || c == '\n' || c == '\r'; };
  at_ = std::find_if(text_.begin() + at_, text_.end(), ends_field) - text_.begin();
  if (close == text_.npos) return {trimmed(text_.substr(start, at_ - start)), {}};
  const std::string_view quoted = text_.substr(start + 1, close - start - 1);
  return {trimmed(quoted), quoted};
}

void CsvScanner::read_line(CsvRow& row) {
  row.line = line_;
  row.fields.clear();
  skip_padding();
  const bool has_mark = at('#') || at('%');
  const std::string_view rest_of_mark = rest().substr(has_mark, 1);
  do row.fields.push_back(read_field(has_mark));
  while (skip_delimiter());
  const std::string_view first = row.fields[0].text;
  // A spreadsheet shows ##### for a number that does not fit.
  const bool is_overflow = has_mark && delimiter_ != ' ' && first.size() > 3 &&
                           first.find_first_not_of('#') == first.npos && explained_bytes(row) > 0;
  row.is_marked = has_mark && is_text(first) && !is_spreadsheet_error(first) && !is_overflow;
  row.is_remark = row.is_marked && rest_of_mark.find_first_not_of(" #%\r\n") == text_.npos;
  row.line_count = line_ - row.line + 1;
  row.ends_with_return = at('\r');
  if (!at_end()) advance();
}

bool CsvScanner::read(CsvRow& row) {
  for (row.follows_blank = false; !at_end(); row.follows_blank = true) {
    poll_interrupt();
    read_line(row);
    // In a single column, "" is how a missing value is told from a blank line.
    if (row.filled_width() > 0 || (delimiter_ == '\0' && row.fields[0].quoted.data())) return true;
  }
  return false;
}

size_t explained_bytes(const CsvRow& row) {
  size_t bytes = 0;
  for (const CsvField& field : row.fields) {
    if (!field.empty() && !is_text(field.text)) bytes += field.text.size() + 1;
  }
  return bytes;
}

}  // namespace qc
