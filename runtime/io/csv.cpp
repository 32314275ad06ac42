#include "runtime/io/csv.h"

#include <algorithm>
#include <span>

#include "runtime/io/csv_number.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

using Fields = std::span<const std::string_view>;

constexpr std::string_view name_the_mark =
    R"(say which: csvread(path, "decimal point") or csvread(path, "decimal comma"))";

struct Row {
  int64_t line;
  size_t first_field;
  size_t field_count;
};

// Here a missing value counts as one.
bool is_value(std::string_view field) { return !field.empty() && !is_text(field); }

bool is_word(std::string_view field) { return is_text(field) && !is_spreadsheet_error(field); }

// The delimiter that finds most numbers in `text`. A decimal comma can only be it among quoted fields.
char guess_delimiter(std::string_view text, bool comma_is_decimal) {
  constexpr size_t sample_bytes = 1 << 16;
  // The end of the file has no titles.
  const std::string_view sample = text.substr(text.size() - std::min(text.size(), sample_bytes));
  char best = '\t';
  size_t most = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (delimiter == ',' && comma_is_decimal && text.find('"') == text.npos) continue;
    CsvScanner scanner(sample, delimiter);
    size_t bytes = 0;
    for (CsvRow row; scanner.read(row);) {
      if (!row.is_marked && row.fields.size() > 1) bytes += explained_bytes(row);
    }
    if (bytes <= most) continue;
    best = delimiter;
    most = bytes;
  }
  return best;
}

size_t filled_width(Fields fields) {
  return fields.rend() -
         std::find_if(fields.rbegin(), fields.rend(), [](auto field) { return !field.empty(); });
}

class Reader {
 public:
  Reader(std::string_view text, const CsvOptions& options, Doubts& doubts)
      : delimiter_(guess_delimiter(text, options.decimal_mark == ',')), options_(options), doubts_(doubts) {
    CsvScanner scanner(text, delimiter_);
    for (CsvRow row; scanner.read(row);) {
      if (row.is_marked || row.line <= options.skipped_lines) continue;
      all_rows_.push_back({row.line, fields_.size(), row.fields.size()});
      for (const CsvField& field : row.fields) fields_.push_back(field.text);
    }
    rows_ = all_rows_;
  }

  ArrayPtr read() {
    if (rows_.empty()) return std::make_shared<Array>(Type::F64, Shape{0, 0});
    skip_headings();
    const size_t width = column_count();
    if (width == 0) fail("no line has more than the {} columns that are skipped", options_.skipped_columns);
    if (width == 2 && delimiter_ == ',' && !options_.decimal_mark) check_not_one_column();
    const char mark = options_.decimal_mark ? *options_.decimal_mark : decimal_mark();
    auto matrix = std::make_shared<Array>(Type::F64, Shape{std::ssize(rows_), static_cast<int64_t>(width)});
    double* target = writable_samples<double>(*matrix).data();
    for (const Row& row : rows_) {
      for (size_t column = 0; column < width; ++column) {
        const std::optional<double> value = read_number(fields(row)[column], mark);
        if (!value) refuse_field(row, column, mark);
        *target++ = *value;
      }
    }
    return matrix;
  }

 private:
  Fields fields(const Row& row) const {
    return Fields(fields_)
        .subspan(row.first_field, row.field_count)
        .subspan(std::min<size_t>(options_.skipped_columns, row.field_count));
  }

  std::string place(const Row& row, size_t column) const {
    return fmt::format("{} (line {}, column {})", excerpt(fields(row)[column]), row.line,
                       options_.skipped_columns + column + 1);
  }

  [[noreturn]] void refuse_field(const Row& row, size_t column, char mark = 0) const {
    if (!is_text(fields(row)[column])) {
      refuse("use one decimal mark throughout", "{} is not a number in a file with decimal {}",
             place(row, column), mark == '.' ? "points" : "commas");
    }
    refuse("correct it, or skip headings and labels with csvread(path, lines, columns); readtable keeps text",
           "{} is not a number", place(row, column));
  }

  void refuse_text(const Row& row) const {
    const Fields all = fields(row);
    if (const auto text = std::ranges::find_if(all, is_text); text != all.end())
      refuse_field(row, text - all.begin());
  }

  // Titles and a header precede the numbers. A line that looks like the data but mixes text and numbers may
  // be either a header or a typing error, so it is refused. A spreadsheet's error is no heading.
  void skip_headings() {
    const auto has_word = [&](const Row& row) { return std::ranges::any_of(fields(row), is_word); };
    const auto first = std::ranges::find_if_not(rows_, has_word);
    const bool has_data = first != rows_.end();
    const size_t width = filled_width(fields(has_data ? *first : rows_.back()));
    for (auto row = rows_.begin(); row != first; ++row) {
      const Fields all = fields(*row);
      // The words of a title count as fields when spaces are the delimiter.
      const bool like_data = delimiter_ == ' '
                                 ? all.size() == width
                                 : filled_width(all) >= width || (!all.empty() && is_value(all[0]));
      if (like_data && std::ranges::any_of(all, is_value)) refuse_text(*row);
    }
    if (!has_data) refuse_text(rows_.back());
    if (first != rows_.begin()) header_ = &first[-1];
    if (header_ && header_->line + 1 == first->line && may_be_data(*header_, width)) {
      const Fields all = fields(*header_);
      doubts_.push_back({fmt::format("{} is not a number, so its line is skipped as a heading",
                                     place(*header_, std::ranges::find_if(all, is_text) - all.begin())),
                         fmt::format("correct it, or if it is one write csvread(path, {})", header_->line)});
    }
    rows_ = rows_.subspan(first - rows_.begin());
  }

  // Of the line just above the numbers: it has room for a row of them, and does not read as names or units.
  bool may_be_data(const Row& row, size_t width) const {
    const Fields all = fields(row);
    if (all.size() < width) return false;
    const auto is_name = [&](std::string_view field) {
      return is_word(field) && has_letter(field) && (width > 1 || !has_digit(field.substr(0, 1)));
    };
    const auto names = std::ranges::count_if(all, is_name);
    const bool follows_header =
        &row != rows_.data() && (&row)[-1].line + 1 == row.line && filled_width(fields((&row)[-1])) >= width;
    return names == 0 || (names == 1 && follows_header) ||
           (delimiter_ != ' ' && std::ranges::any_of(all, is_value)) ||
           std::ranges::any_of(all, is_spreadsheet_error);
  }

  // A delimiter at the end of each line adds no column.
  size_t column_count() const {
    const Row& widest =
        *std::ranges::max_element(rows_, {}, [&](const Row& row) { return filled_width(fields(row)); });
    const size_t width = filled_width(fields(widest));
    const size_t named = header_ ? filled_width(fields(*header_)) : 0;
    bool all_reach_names = named > width;
    for (const Row& row : rows_) {
      all_reach_names &= fields(row).size() == named;
      if (fields(row).size() >= width) continue;
      refuse_text(row);
      refuse(
          delimiter_ == ','
              ? R"(give each line the same fields; if the commas are decimal, use csvread(path, "decimal comma"))"
              : "give each line the same fields",
          "line {} has {} fields, but line {} has {}", row.line, fields(row).size(), widest.line, width);
    }
    return all_reach_names ? named : width;
  }

  // Lines like 1,5 are two columns, unless a single name above them or a zero as in 1,05 speaks for one.
  void check_not_one_column() const {
    if (options_.skipped_columns != 0 || (header_ && header_->field_count == 2)) return;
    const auto is_digits = [](std::string_view text) {
      return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
    };
    bool doubtful = header_ && header_->line + 1 == rows_.front().line;
    for (const Row& row : rows_) {
      const std::string_view whole = fields(row)[0];
      const std::string_view fraction = fields(row)[1];
      if (!is_digits(whole.substr(whole.starts_with('-'))) || !is_digits(fraction) ||
          whole.end() + 1 != fraction.begin())
        return;
      doubtful |= fraction.size() > 1 && fraction[0] == '0';
    }
    if (!doubtful) return;
    const Fields first = fields(rows_.front());
    refuse(name_the_mark, "\"{},{}\" (line {}) is ambiguous: two columns, or one number with a decimal comma",
           first[0], first[1], rows_.front().line);
  }

  // The first number that reads in one way only settles it. If all are like 1.234 or 1,234, the delimiter
  // may.
  char decimal_mark() const {
    std::string doubtful;
    bool has_comma = false;
    bool has_point = false;
    for (const Row& row : rows_) {
      for (size_t column = 0; const std::string_view field : fields(row)) {
        ++column;
        const size_t mark = field.find_first_of(".,");
        if (mark == field.npos) continue;
        const bool with_point = read_number(field, '.').has_value();
        if (with_point != read_number(field, ',').has_value()) return with_point ? '.' : ',';
        if (!with_point) refuse_field(row, column - 1);
        (field[mark] == ',' ? has_comma : has_point) = true;
        if (doubtful.empty()) doubtful = place(row, column - 1);
      }
    }
    const bool european = delimiter_ == ';';
    if (european ? has_point : has_comma) {
      refuse(name_the_mark, "{} is ambiguous: its mark may be decimal or group thousands", doubtful);
    }
    return european && has_comma ? ',' : '.';
  }

  char delimiter_;
  CsvOptions options_;
  Doubts& doubts_;
  std::vector<std::string_view> fields_;
  std::vector<Row> all_rows_;
  std::span<const Row> rows_;
  const Row* header_ = nullptr;
};

}  // namespace

ArrayPtr decode_csv(std::string file, const CsvOptions& options, Doubts& doubts) {
  Doubts of_letters;  // No result depends on them.
  const std::string text = csv_text(std::move(file), of_letters);
  return Reader(text, options, doubts).read();
}

std::string encode_csv(Array& matrix) {
  const Shape& shape = matrix.shape();
  if (is_complex(matrix.type())) fail("a CSV file cannot hold complex numbers: use save");
  if (shape.count_from(2) != 1) fail("a CSV file holds a matrix, but the size is {}: use save", shape.text());
  const int64_t columns = shape[shape.rank == 1 ? 0 : 1];
  std::string text;
  with_sample_type(matrix.type(), [&]<class T>(T) {
    for (int64_t written = 0; const T value : samples<T>(matrix)) {
      append_number(text, value);
      text += ++written % columns == 0 ? '\n' : ',';
    }
  });
  return text;
}

}  // namespace qc
