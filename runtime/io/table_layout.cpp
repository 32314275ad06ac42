// All is decided on the first rows of the file. The delimiter is the one that gives most lines the same
// number of fields. The header is the first row of that width, unless a later one has names above all the
// numbers of the row below it, and those before it look like titles: they have gaps, or a blank line sets
// them apart. When in doubt a row stays in the table, where it shows as text, or else the user is warned.
#include "runtime/io/table_layout.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "runtime/io/csv_number.h"

namespace qc {
namespace {

using Rows = std::vector<CsvRow>;

size_t count_filled(const CsvRow& row) {
  return row.fields.size() - std::ranges::count_if(row.fields, &CsvField::empty);
}

size_t count_numbers(const CsvRow& row) {
  return std::ranges::count_if(row.fields, is_number, &CsvField::text);
}

std::string_view text_at(const CsvRow& row, size_t column) {
  return column < row.fields.size() ? row.fields[column].text : "";
}

// The first rows, but for remarks and empty ones.
Rows sample_of(CsvScanner scanner) {
  constexpr size_t least_bytes = 1 << 16;
  constexpr size_t least_rows = 20;
  const size_t size = scanner.rest().size();
  Rows rows;
  bool follows_blank = false;
  for (CsvRow row;
       (size - scanner.rest().size() < least_bytes || rows.size() < least_rows) && scanner.read(row);) {
    row.follows_blank |= follows_blank;
    const bool is_blank = row.filled_width() == 0;
    follows_blank = is_blank || (row.is_remark && row.follows_blank);
    if (!is_blank && !row.is_remark) rows.push_back(row);
  }
  return rows;
}

// The number of fields in the table's rows, 1 if nothing is split. A few wide rows outweigh many lines of
// "key,value", but one line of prose does not.
size_t usual_width(const Rows& rows) {
  std::map<size_t, std::pair<bool, size_t>> weights;
  for (const CsvRow& row : rows) {
    if (row.fields.size() < 2) continue;
    auto& [is_repeated, weight] = weights[row.fields.size()];
    is_repeated = weight > 0;
    weight += count_filled(row) * count_filled(row);
  }
  const auto heaviest = std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; });
  return heaviest == weights.end() ? 1 : heaviest->first;
}

// How well a delimiter splits the first rows.
struct Split {
  char delimiter;
  size_t width = 1;
  int64_t odd_lines = 0;  // Those of rows of another width.
  int64_t stray_quotes = 0;
  int64_t explained = 0;
  size_t fields = 0;
  size_t numbers = 0;
  bool has_names = false;  // Above the first number.
  bool starts_unsplit = false;

  Split(CsvScanner scanner, char delimiter) : delimiter(delimiter) {
    scanner.set_delimiter(delimiter);
    const Rows rows = sample_of(scanner);
    width = usual_width(rows);
    starts_unsplit = !rows.empty() && rows[0].fields.size() == 1;
    size_t split = 0;
    size_t unsplit_since = 0;
    for (const CsvRow& row : rows) {
      unsplit_since += split > 0 && row.fields.size() == 1;
      // A delimiter at the end of some lines does no harm.
      if (row.fields.size() != width && row.filled_width() != width) {
        odd_lines += row.line_count;
        continue;
      }
      ++split;
      stray_quotes += std::ranges::count_if(row.fields, [](const CsvField& field) {
        return field.quoted.empty() && field.text.find('"') != std::string::npos;
      });
      explained += explained_bytes(row);
      fields += width;
      numbers += count_numbers(row);
      has_names |= numbers == 0;
    }
    // A single column may have a comma here and there.
    if (unsplit_since > split && (split == 1 || starts_unsplit)) width = 1;
  }

  auto faults() const { return std::tuple(width == 1, odd_lines, stray_quotes, -explained); }
};

char guess_delimiter(const CsvScanner& scanner, bool comma_is_decimal) {
  std::vector<Split> splits;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    const Split split(scanner, delimiter);
    if (delimiter != ',' || !comma_is_decimal || split.has_names ||
        scanner.rest().find('"') != std::string::npos)
      splits.push_back(split);
  }
  const Split& best = *std::ranges::min_element(splits, {}, &Split::faults);
  if (best.width > 1 && best.has_names) return best.delimiter;
  // Spaces also separate the words of a text, so numbers or quotes must speak for them.
  const Split spaces(scanner, ' ');
  const bool has_header = spaces.has_names && spaces.numbers > 0;
  const bool is_numeric = 2 * spaces.numbers > spaces.fields;
  const bool is_quoted = scanner.rest().starts_with('"') && spaces.stray_quotes < best.stray_quotes;
  if (spaces.width > 1 &&
      (best.width == 1 ? is_numeric || ((has_header || is_quoted) && !spaces.starts_unsplit)
                       : has_header && spaces.odd_lines < best.odd_lines))
    return ' ';
  return best.width > 1 ? best.delimiter : '\0';
}

// Takes Excel's first line `sep=;`.
std::optional<char> read_stated_delimiter(CsvScanner& scanner) {
  const std::string_view line = scanner.rest().substr(0, scanner.rest().find_first_of("\r\n"));
  if (line.size() != 5 || !line.starts_with("sep=") || line.find_first_of(",;|\t ") != 4) return std::nullopt;
  scanner.skip_lines(1);
  return line[4];
}

size_t count_names_above_numbers(const CsvRow& row, const CsvRow& below) {
  size_t count = 0;
  for (size_t column = 0; column < below.fields.size(); ++column)
    count += is_number(below.fields[column].text) && is_text(text_at(row, column));
  return count;
}

// Whether it has no number, and a name above each of the next row's. pandas and ImageJ leave the first out.
bool heads_numbers(const CsvRow& row, const CsvRow& below) {
  const size_t names = count_names_above_numbers(row, below);
  const bool has_index = row.fields[0].empty() && is_number(below.fields[0].text);
  return names > 0 && names + has_index == count_numbers(below) && count_numbers(row) == 0;
}

// Finds the first row of the table, which is its header if it has one.
class TopFinder {
 public:
  explicit TopFinder(const Rows& rows) : rows_(rows), is_used_(usual_width(rows)) {
    for (const CsvRow& row : rows) {
      if (row.fields.size() != is_used_.size()) continue;
      for (size_t column = 0; column < is_used_.size(); ++column)
        is_used_[column] = is_used_[column] || !row.fields[column].empty();
      filled_width_ = std::max(filled_width_, row.filled_width());
    }
  }

  const CsvRow& find() const {
    const auto full = std::ranges::find_if(rows_, [&](const CsvRow& row) { return is_full(row); });
    const auto apart = std::ranges::find_if(rows_, [&](const CsvRow& row) {
      return &row != rows_.data() && row.follows_blank && is_above_numbers(row) && !(&row)[1].follows_blank;
    });
    if (full < apart && apart != rows_.end()) {
      if (std::any_of(full, apart, count_numbers)) refuse_two_tops(*full, *apart);
      return *apart;
    }
    if (filled_width_ == 1 && rows_.size() > 2 && rows_[1].follows_blank && !rows_[2].follows_blank &&
        is_text(rows_[1].fields[0].text))
      refuse_two_tops(rows_[0], rows_[1]);
    for (auto row = rows_.begin(); row != rows_.end() && row <= full; ++row) {
      if (is_above_numbers(*row) || (row == full && row->follows_blank && count_numbers(*row) == 0))
        return *row;
    }
    const auto mostly_full = std::find_if(rows_.begin(), full, [&](const CsvRow& row) {
      const bool is_prose = row.filled_width() > is_used_.size() || (row.is_marked && full != rows_.end());
      return is_wide(row) &&
             2 * count_filled(row) > static_cast<size_t>(std::ranges::count(is_used_, true)) &&
             (!is_prose || &row == &rows_.back() || count_numbers((&row)[1]) > 0);
    });
    return mostly_full == rows_.end() ? rows_.front() : *mostly_full;
  }

 private:
  bool is_wide(const CsvRow& row) const { return row.fields.size() >= filled_width_; }

  bool is_full(const CsvRow& row) const {
    if (!is_wide(row) || row.is_marked || row.filled_width() > is_used_.size()) return false;
    const size_t first = std::ranges::find(is_used_, true) - is_used_.begin();
    for (size_t column = first + 1; column < filled_width_; ++column) {
      if (is_used_[column] && row.fields[column].empty()) return false;
    }
    return true;
  }

  bool is_above_numbers(const CsvRow& row) const {
    // One number among texts does not make a column of numbers.
    const std::span<const CsvRow> below(&row + 1, std::min<size_t>(&rows_.back() - &row, 3));
    return !below.empty() && is_wide(row) && is_wide(below[0]) && heads_numbers(row, below[0]) &&
           std::ranges::all_of(below, [&](const CsvRow& next) {
             return count_filled(next) < 2 || count_names_above_numbers(row, next) > 0;
           });
  }

  [[noreturn]] static void refuse_two_tops(const CsvRow& first, const CsvRow& second) {
    refuse(
        fmt::format("for the second write readtable(path, {}), or for one table of all, readtable(path, {})",
                    second.line - 1, first.line - 1),
        "both line {} and, after a blank one, line {} look like the start of a table", first.line,
        second.line);
  }

  const Rows& rows_;
  std::vector<bool> is_used_;  // For each column of the usual rows.
  size_t filled_width_ = 1;
};

// Whether its numbers rise after a first name, as years or wavelengths do. `evenly`: in equal steps, too.
bool has_rising_numbers(const CsvRow& row, bool evenly) {
  std::vector<double> numbers;
  for (const CsvField& field : row.fields) {
    if (is_number(field.text))
      numbers.push_back(read_number(field.text, '.').value_or(read_number(field.text, ',').value_or(0)));
  }
  if (is_number(row.fields[0].text) || numbers.size() < 2) return false;
  const double step = numbers[1] - numbers[0];
  for (size_t i = 1; i < numbers.size(); ++i) {
    if (numbers[i] <= numbers[i - 1] || (evenly && numbers[i] - numbers[i - 1] != step)) return false;
  }
  return !evenly || numbers.size() > 2 || step == 1;
}

// NumPy writes "# x y" above columns that spaces separate.
CsvRow without_lone_mark(CsvRow row, char delimiter) {
  if (delimiter == ' ' && row.is_remark && row.fields[0].text.size() == 1 && row.fields.size() > 1)
    row.fields.erase(row.fields.begin());
  return row;
}

// The header for a `top` row that has numbers: that row, the one above it, or one with no names.
CsvRow header_beside_numbers(CsvScanner scanner, const CsvRow& top, const CsvRow* below, Doubts& doubts) {
  const std::string take_top = fmt::format("readtable(path, {})", top.line - 1);
  const bool has_names = below ? count_names_above_numbers(top, *below) > 0
                               : std::ranges::any_of(top.fields, is_text, &CsvField::text);
  if (has_rising_numbers(top, true) && (has_names || top.fields[0].empty())) return top;

  CsvRow above;
  for (CsvRow row; scanner.read(row) && row.line < top.line;)
    above = without_lone_mark(row, scanner.delimiter());
  if (!above.fields.empty() && !top.follows_blank && count_numbers(above) == 0) {
    if (above.fields.size() == top.fields.size()) return above;
    if (above.fields.size() + 1 == top.fields.size() && !above.is_marked && !has_names) {
      refuse(R"(name each column; if a comma is decimal, write readtable(path, "decimal comma"))",
             "line {} has {} fields, but the header on line {} has {}", top.line, top.fields.size(),
             above.line, above.fields.size());
    }
  }
  // Years and wavelengths are seldom below this.
  if (has_rising_numbers(top, true) && top.fields[top.filled_width() - 1].text.size() > 2) return top;
  if (has_names || has_rising_numbers(top, false)) {
    doubts.push_back({fmt::format("line {} has numbers, but is taken for the header", top.line),
                      fmt::format("if it is, write {}; if not, put a line of names above it", take_top)});
    return top;
  }
  doubts.push_back(
      {fmt::format("line {} looks like data and no header is above it, so the names are column0 and so on",
                   top.line),
       fmt::format("put a line of names above it, or if it has the names write {}", take_top)});
  return {.fields = std::vector<CsvField>(top.fields.size()), .line = top.line - 1};
}

CsvRow find_header(const CsvScanner& scanner, const Rows& rows, Doubts& doubts) {
  const CsvRow& top = TopFinder(rows).find();
  const CsvRow* below = &top == &rows.back() ? nullptr : &top + 1;
  CsvRow header = count_numbers(top) > 0 ? header_beside_numbers(scanner, top, below, doubts) : top;

  const auto data = std::ranges::find_if(rows, [](const CsvRow& row) {
    return !row.is_marked && count_numbers(row) > std::max<size_t>(count_filled(row) / 2, 1);
  });
  if (data != rows.end() && data->line < header.line) {
    doubts.push_back({fmt::format("line {} has numbers, but is skipped as a title", data->line),
                      fmt::format("if it is one, write readtable(path, {})", header.line - 1)});
  }
  // A title seldom reaches the last column, but a header with unnamed columns does.
  if (const CsvRow* above = &top == rows.data() || top.follows_blank ? nullptr : &top - 1;
      above && header.line == top.line && !above->is_marked && count_numbers(*above) == 0 &&
      above->filled_width() == top.fields.size() && count_filled(*above) < above->filled_width()) {
    doubts.push_back(
        {fmt::format("line {} may be the header, but is skipped as a title", above->line),
         fmt::format("if it is the header write readtable(path, {}), and else readtable(path, {})",
                     above->line - 1, top.line - 1)});
  }
  if (below && below != &rows.back() && count_numbers(*below) == 0 &&
      std::ranges::none_of(below->fields, is_spreadsheet_error, &CsvField::text) &&
      count_names_above_numbers(*below, below[1]) > 0 && count_names_above_numbers(*below, rows.back()) > 0) {
    doubts.push_back(
        {fmt::format("line {} looks like units or a second header, and makes its columns text", below->line),
         fmt::format("remove it, or take the names from it with readtable(path, {})", below->line - 1)});
  }
  return header;
}

}  // namespace

TableLayout::TableLayout(std::string_view text, const CsvOptions& options, Doubts& doubts)
    : body_(text, '\0') {
  const std::optional<char> stated = read_stated_delimiter(body_);
  body_.skip_lines(options.skipped_lines.value_or(0) - stated.has_value());
  body_.set_delimiter(stated ? *stated : guess_delimiter(body_, options.decimal_mark == ','));
  const Rows rows = sample_of(body_);
  if (options.skipped_lines || rows.empty()) {
    if (!body_.read(header_)) fail("it has no header and no rows");
    header_ = without_lone_mark(header_, delimiter());
  } else {
    header_ = find_header(body_, rows, doubts);
    CsvScanner ahead = body_;
    for (CsvRow row; ahead.read(row) && row.line <= header_.line;) body_ = ahead;
  }
  const auto first = std::ranges::find_if(
      rows, [&](const CsvRow& row) { return row.line > header_.line && !row.is_marked; });
  starts_with_numbers_ = first != rows.end() && is_number(first->fields[0].text);
}

// Only delimiters at the end of the line may differ.
bool TableLayout::fits(const CsvRow& row) const {
  if (row.fields.size() == header_.fields.size()) return true;
  const size_t named = header_.filled_width() > 0 ? header_.filled_width() : header_.fields.size();
  return row.fields.size() >= named && row.filled_width() <= named;
}

// A label such as "#1" or "% of total" starts a whole row.
bool TableLayout::is_comment(const CsvRow& row) const {
  return row.is_marked && (starts_with_numbers_ || !fits(row) || (row.is_remark && count_filled(row) == 1));
}

// Notes below the table: from here on each line has only words, and this one is narrower or set apart.
// `data_line` remembers where the last search ended, so that none is repeated.
bool TableLayout::is_footer(const CsvRow& row, CsvScanner after, int64_t& data_line) const {
  const bool is_narrow = row.fields.size() < header_.filled_width();
  if (header_.fields.size() == 1 || row.line < data_line || (!is_narrow && !row.follows_blank)) return false;
  for (CsvRow note = row;;) {
    data_line = note.line;
    const bool is_words = note.filled_width() == 1 || (delimiter() == ' ' && count_numbers(note) == 0);
    if (!note.is_marked && (!is_words || !is_text(note.fields[0].text))) return false;
    if (!after.read(note)) return true;
  }
}

void TableLayout::refuse_width(const CsvRow& row) const {
  const bool is_long = row.fields.size() > header_.fields.size();
  refuse(is_long ? "put quotes around a field that holds the delimiter, such as a decimal comma"
                 : "give each line the same fields, with an empty one for a missing value",
         "line {} has {} field{}, but the table has {} columns", row.line, row.fields.size(),
         row.fields.size() == 1 ? "" : "s", header_.fields.size());
}

void TableLayout::for_each_row(Doubts& doubts, const std::function<void(const CsvRow&)>& visit) const {
  CsvScanner scanner = body_;
  int64_t data_line = 0;
  for (CsvRow row; scanner.read(row);) {
    if (is_comment(row)) continue;
    if (is_footer(row, scanner, data_line)) {
      doubts.push_back({fmt::format("{} (line {}) and what follows are skipped as notes",
                                    excerpt(row.fields[0].text), row.line),
                        "remove them, or start them with #"});
      return;
    }
    if (!fits(row)) refuse_width(row);
    row.fields.resize(header_.fields.size());
    visit(row);
  }
}

}  // namespace qc
