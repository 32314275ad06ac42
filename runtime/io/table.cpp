// Quotes do not keep a spreadsheet from running "=1+1" or making 7 of "007". An apostrophe in front does, so
// the writer guards such text with one, and the reader takes it off exactly where the writer would add it.
#include "runtime/io/table.h"

#include <algorithm>
#include <utility>

#include "compiler/support/shapes.h"
#include "runtime/core/console.h"
#include "runtime/io/csv_number.h"
#include "runtime/io/samples.h"
#include "runtime/io/table_layout.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

// The letters of a short text in lower case, without its digits and punctuation.
std::string letters_of(std::string_view text) {
  constexpr size_t longest = 20;
  std::string letters;
  if (text.size() > longest) return has_letter(text) ? "?" : "";
  for (const char c : text) {
    if (has_letter({&c, 1})) letters += static_cast<char>(c | 0x20);
  }
  return letters;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Whether a spreadsheet makes a date, a time, an amount or a truth value of it: 1-2, SEPT2, 50%, TRUE.
bool looks_like_a_value(std::string_view text) {
  const std::string letters = letters_of(text);
  if (!has_digit(text)) return letters.size() == text.size() && is_among(letters, {"true", "false"});
  // As a date, 2024-01-31 loses nothing, and other programs expect it so.
  if (text[0] == '#' || (text.size() >= 10 && text[4] == '-' && text[7] == '-')) return false;
  if (letters.empty() || (has_digit(text.substr(0, 1)) && is_among(letters, {"am", "pm"}))) return true;
  const auto months = {"january", "february", "march",     "april",   "may",      "june",
                       "july",    "august",   "september", "october", "november", "december"};
  return letters.size() >= 3 &&
         std::ranges::any_of(months, [&](std::string_view month) { return month.starts_with(letters); });
}

// A name must also keep the spaces around it.
bool needs_guard(std::string_view text, bool is_name) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  const std::string_view core = trimmed(text);
  return !is_text(core) || (is_name && core != text) || text[0] == '\t' ||
         std::string_view("=+-@\r\n").find(core[0]) != text.npos || is_spreadsheet_error(core) ||
         looks_like_a_value(core);
}

std::string text_of(const CsvField& field, bool is_name, const CsvRow& header) {
  const bool is_quoted = !field.quoted.empty();
  std::string text(is_quoted ? field.quoted : field.text);
  if (is_quoted) {
    size_t kept = 0;
    for (size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) text[kept++] = text[at];
    text.resize(kept);
    if (header.ends_with_return) text = with_line_feeds(std::move(text));
  }
  if (text.starts_with('\'') && needs_guard(text, is_name)) return text.substr(1);
  return is_name ? std::string(trimmed(text)) : text;
}

// Whether it is a whole number that a double would round, as long identifiers are.
bool is_too_long(std::string_view field, double value) {
  if (std::abs(value) < 0x1p53) return false;
  field.remove_prefix(field.starts_with('-'));
  if (field.find_first_not_of("0123456789") != field.npos) return false;
  return field.substr(field.find_first_not_of('0')) != fmt::format("{:.0f}", std::abs(value));
}

// Such as the clone 2D3. Fortran's exponents, as in 2.0D+03, come with a point or a sign.
bool is_code(std::string_view field) {
  return field.size() > 2 && field[0] >= '0' && field[0] <= '9' &&
         std::ranges::any_of(field, [](char c) { return c == 'D' || c == 'd'; }) &&
         field.find_first_of(".,+-") == field.npos;
}

// Such as (20.5), 20.5- or digits of another script.
bool resembles_number(std::string_view text) {
  return (has_digit(text) || !is_ascii(text)) && std::ranges::none_of(text, [](char c) {
           return c > 0 && has_letter({&c, 1});
         });
}

// The first field of some kind in a column.
struct Example {
  std::string_view text;
  int64_t line = 0;

  explicit operator bool() const { return line != 0; }
  void note(std::string_view field, int64_t at) {
    if (!*this) *this = {field, at};
  }
};

// What a column holds, learnt before the file's decimal mark is known.
struct Survey {
  Example text;
  Example too_long;
  Example only_with_point;
  Example only_with_comma;
  Example either_with_point;    // 1.234
  Example either_with_comma;    // 1,234
  int64_t short_wholes = 0;     // 123
  bool has_long_whole = false;  // 1234
  bool awaits_number = false;   // Its text resembles a number, which is worth a warning beside real ones.
  bool has_number = false;
  bool is_empty = true;

  void add(std::string_view field, int64_t line) {
    if (field.empty()) return;
    is_empty = false;
    if (text && (has_number || !awaits_number)) return;
    if (is_code(field)) return text.note(field, line);
    const char likely = only_with_comma ? ',' : '.';
    const std::optional<double> value = read_number(field, likely);
    if (value && is_too_long(field, *value)) too_long.note(field, line);
    has_number = has_number || (value && !std::isnan(*value));
    if (value && (only_with_point || only_with_comma)) return;
    // One more like 1.234 tells nothing new.
    if (value && either_with_point && *value >= 1 && *value < 1000 && field.size() > 4 &&
        field.end()[-4] == '.')
      return;
    const auto mark = std::ranges::find_if(field, [](char c) { return c == '.' || c == ','; });
    const bool fits_other =
        mark == field.end() ? value.has_value() : read_number(field, likely == '.' ? ',' : '.').has_value();
    if (!value && !fits_other) {
      if (!text) awaits_number = resembles_number(field);
      return text.note(field, line);
    }
    if (mark == field.end()) {
      const double size = std::abs(value.value_or(0));
      short_wholes += size > 0 && size < 1000;
      has_long_whole = has_long_whole || size >= 1000;
      return;
    }
    has_number = true;
    if (value && fits_other) return (*mark == '.' ? either_with_point : either_with_comma).note(field, line);
    (value.has_value() == (likely == '.') ? only_with_point : only_with_comma).note(field, line);
  }
};

// Reads the rows twice, first to learn the columns' types and length, so that only the result takes memory.
class Reader {
 public:
  Reader(std::string_view text, const CsvOptions& options, Doubts& doubts)
      : layout_(text, options, doubts), doubts_(doubts), columns_(layout_.header().fields.size()) {
    CsvField last_label;
    int64_t last_line = 0;
    layout_.for_each_row(doubts, [&](const CsvRow& row) {
      for (size_t k = 0; k < columns_.size(); ++k) columns_[k].add(row.fields[k].text, row.line);
      last_label = row.fields[row.fields[0].empty() && row.fields.size() > 1];
      last_line = row.line;
      ++row_count_;
    });
    // A delimiter at the end of each line adds no column.
    while (columns_.size() > std::max<size_t>(layout_.header().filled_width(), 1) && columns_.back().is_empty)
      columns_.pop_back();
    name_columns();
    mark_ = options.decimal_mark ? *options.decimal_mark : decimal_mark();
    check_for_totals({last_label.text, last_line});
  }

  ObjectPtr read() {
    auto table = std::make_shared<Object>();
    std::vector<double*> numbers(columns_.size());
    std::vector<Cell*> texts(columns_.size());
    for (size_t k = 0; k < columns_.size(); ++k) {
      Value& column = table->fields[names_[k]];
      if (is_numeric(k)) {
        column = std::make_shared<Array>(Type::F64, Shape{row_count_});
        numbers[k] = writable_samples<double>(*column.array()).data();
      } else {
        column = std::make_shared<Cell>();
        texts[k] = column.cell();
        texts[k]->items.reserve(row_count_);
      }
    }
    Doubts known_already;
    layout_.for_each_row(known_already, [&](const CsvRow& row) {
      for (size_t k = 0; k < columns_.size(); ++k) {
        if (texts[k]) {
          append_text(texts[k]->items, text_of(row.fields[k], false, layout_.header()));
        } else {
          *numbers[k]++ = read_number(row.fields[k].text, mark_).value_or(NAN);
        }
      }
    });
    return table;
  }

 private:
  // A label often repeats for many rows, which then share it.
  static void append_text(std::vector<Value>& items, std::string text) {
    const bool repeats = !items.empty() && *items.back().string() == text;
    items.push_back(repeats ? items.back() : Value::of_string(std::move(text)));
  }

  std::string place(const Example& example, size_t column) const {
    return fmt::format("{} (line {}, column {})", excerpt(example.text), example.line,
                       excerpt(names_[column]));
  }

  // The header's own names come first, so a name that is made up never displaces one.
  void name_columns() {
    const CsvRow& header = layout_.header();
    std::map<std::string, int> uses;
    std::vector<size_t> unnamed;
    for (size_t k = 0; k < columns_.size(); ++k) {
      const bool is_blank = header.fields[k].empty();
      names_.push_back(is_blank ? fmt::format("column{}", k) : text_of(header.fields[k], true, header));
      if (is_blank || !uses.emplace(names_[k], 0).second) unnamed.push_back(k);
    }
    for (const size_t k : unnamed) {
      const std::string stem = names_[k];
      while (!uses.emplace(names_[k], 0).second) names_[k] = fmt::format("{}_{}", stem, ++uses[stem]);
    }
  }

  // ImageJ gives every fraction three decimals. The mark that is not `usual` then does not group thousands,
  // since one column passes 1000 without it, and those that have it hardly ever go without.
  bool has_three_decimals(char usual) const {
    bool passes_1000 = false;
    for (const Survey& column : columns_) {
      if (column.text) continue;
      if (usual == '.' ? column.either_with_point : column.either_with_comma) return false;
      if ((column.either_with_point || column.either_with_comma) && 100 * column.short_wholes > row_count_)
        return false;
      passes_1000 = passes_1000 || (column.short_wholes > 0 && column.has_long_whole);
    }
    return passes_1000;
  }

  // The mark that more columns of numbers call for. If all are like 1.234 or 1,234, the delimiter may tell.
  char decimal_mark() const {
    int lead_of_points = 0;
    bool is_shown = false;
    for (const Survey& column : columns_) {
      if (column.text) continue;
      lead_of_points += bool(column.only_with_point) - bool(column.only_with_comma);
      is_shown = is_shown || column.only_with_point || column.only_with_comma;
    }
    const char usual = layout_.delimiter() == ';' ? ',' : '.';
    const char mark = lead_of_points == 0 ? usual : lead_of_points > 0 ? '.' : ',';
    // Between commas, "1,2" in quotes may be a list, and says nothing of 1.234 beside it.
    if (is_shown && (mark == '.' || layout_.delimiter() != ',')) return mark;
    for (size_t k = 0; k < columns_.size(); ++k) {
      const Survey& column = columns_[k];
      const Example& grouped = mark == '.' ? column.either_with_comma : column.either_with_point;
      if (!grouped || column.text || column.only_with_comma) continue;
      if (!is_shown && has_three_decimals(mark)) return mark == '.' ? ',' : '.';
      refuse(R"(say which: readtable(path, "decimal point") or readtable(path, "decimal comma"))",
             "{} is ambiguous: its mark may be decimal or group thousands", place(grouped, k));
    }
    return mark;
  }

  // Words make a column text, as users expect. But they are told where a number that qc cannot read does.
  bool is_numeric(size_t k) {
    const Survey& column = columns_[k];
    const Example& other_mark = mark_ == '.' ? column.only_with_comma : column.only_with_point;
    const auto doubt = [&](const Example& example, std::string_view cause, const char* fix) {
      if (!std::exchange(has_explained_text_, true))
        doubts_.push_back({fmt::format("{} {}, so its column is text", place(example, k), cause), fix});
    };
    if (column.text) {
      if (column.has_number && column.text.text == names_[k])
        doubt(column.text, "repeats the header", "remove that line");
      if (column.has_number && column.awaits_number)
        doubt(column.text, "is not a number", "correct it, or let `str2double` make NaN of it");
    } else if (other_mark) {
      doubt(other_mark,
            mark_ == '.' ? "is not a number with a decimal point" : "is not a number with a decimal comma",
            "use one decimal mark throughout");
    } else if (column.too_long) {
      doubt(column.too_long, "has more digits than a double holds", "`str2double` gives the nearest numbers");
    }
    return !column.text && !other_mark && !column.too_long;
  }

  void check_for_totals(const Example& label) {
    if (row_count_ < 3 || has_digit(label.text) || std::ranges::none_of(columns_, &Survey::has_number) ||
        !is_among(letters_of(label.text),
                  {"total", "totals", "grandtotal", "sum", "summe", "gesamt", "average"}))
      return;
    doubts_.push_back(
        {fmt::format("the last row, {} (line {}), is read as data", excerpt(label.text), label.line),
         "remove it if it sums up the others"});
  }

  const TableLayout layout_;
  Doubts& doubts_;
  std::vector<Survey> columns_;
  std::vector<std::string> names_;
  int64_t row_count_ = 0;
  char mark_ = '.';
  bool has_explained_text_ = false;
};

class Writer {
 public:
  Writer(const Object& table, char delimiter, Doubts& doubts)
      : names_(table.fields.names()), delimiter_(delimiter), doubts_(doubts) {
    if (names_.empty()) fail("the table has no columns");
    for (const std::string& name : names_) {
      columns_.push_back(column_of(name, table.fields.at(name)));
      if (columns_.back().length != columns_[0].length) {
        fail("the column {} has {} items, but {} has {}", excerpt(name), columns_.back().length,
             excerpt(names_[0]), columns_[0].length);
      }
    }
  }

  std::string write() {
    for (size_t k = 0; k < names_.size(); ++k) {
      append_text(names_[k], needs_guard(names_[k], true));
      end_field(k);
    }
    for (int64_t row = 0; row < columns_[0].length; ++row) {
      poll_interrupt();
      const size_t start = text_.size();
      for (size_t k = 0; k < columns_.size(); ++k) {
        if (columns_[k].array) {
          append_element(*columns_[k].array, row);
        } else {
          // A row or a column with nothing in it would not read back.
          append_item(k, row,
                      columns_[k].is_blank || (k + 1 == columns_.size() && text_.size() == start + k));
        }
        end_field(k);
      }
    }
    if (!is_ascii(text_)) text_.insert(0, "\xEF\xBB\xBF");  // Else Excel takes UTF-8 for Windows-1252.
    return std::move(text_);
  }

 private:
  struct Column {
    int64_t length;
    Array* array = nullptr;
    std::span<const Value> items;
    bool is_blank = false;
  };

  static Column column_of(const std::string& name, const Value& value) {
    if (Array* const array = value.array()) {
      if (is_complex(array->type())) fail("the column {} is complex: write its parts apart", excerpt(name));
      if (!is_vector(array->shape()))
        fail("the column {} must be a vector, but its size is {}", excerpt(name), array->shape().text());
      return {array->count(), array};
    }
    if (value.cell() && value.cell()->extents.rank > 0)
      fail("the column {} must be a vector, but its size is {}", excerpt(name), value.cell()->extents.text());
    const std::span<const Value> items = value.cell() ? value.cell()->items : std::span(&value, 1);
    const auto is_blank = [](const Value& item) { return item.string() && item.string()->empty(); };
    return {std::ssize(items), nullptr, items, std::ranges::all_of(items, is_blank)};
  }

  void end_field(size_t column) { text_ += column + 1 < columns_.size() ? delimiter_ : '\n'; }

  void append_element(Array& array, int64_t index) {
    with_sample_type(array.type(), [&]<class T>(T) {
      append_number(text_, reinterpret_cast<const T*>(array.read())[index]);
    });
  }

  void append_item(size_t column, int64_t row, bool must_show) {
    const Value& item = columns_[column].items[row];
    if (const std::string* text = item.string())
      return append_text(*text, text->empty() ? must_show : needs_guard(*text, false));
    const bool is_single = item.array() && item.array()->count() == 1;
    const Number number = is_single ? item.array()->get(0) : item.number() ? *item.number() : Number{};
    if ((!is_single && !item.number()) || is_complex(number.type))
      fail("item {} of the column {} is neither a string nor a real number", row, excerpt(names_[column]));
    with_sample_type(number.type, [&]<class T>(T) {
      append_number(text_,
                    std::is_integral_v<T> ? static_cast<T>(number.integer) : static_cast<T>(number.real));
    });
  }

  void append_text(const std::string& text, bool is_guarded) {
    if (text.find('\0') != text.npos) fail("a CSV file cannot hold the NUL byte in {}", excerpt(text));
    if (!is_utf8(text)) {
      const std::string recoded = from_windows_1252(text);
      if (doubts_.empty())
        doubts_.push_back({fmt::format("{} was not UTF-8, and is taken for Windows-1252", excerpt(recoded))});
      return append_text(recoded, is_guarded || needs_guard(recoded, false));
    }
    // In quotes goes all that a reader might take for a delimiter, a comment, a fence or padding.
    const bool is_quoted = text.find_first_of("#%`") == 0 || trimmed(text) != text ||
                           std::ranges::any_of(text, [&](unsigned char c) {
                             return c < ' ' || c == '"' || c == ',' || c == ';' || c == '|' ||
                                    (columns_.size() == 1 && c == ' ');
                           });
    if (is_quoted) text_ += '"';
    if (is_guarded) text_ += '\'';
    for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
    if (is_quoted) text_ += '"';
  }

  const std::vector<std::string>& names_;
  char delimiter_;
  Doubts& doubts_;
  std::vector<Column> columns_;
  std::string text_;
};

}  // namespace

ObjectPtr decode_table(std::string file, const CsvOptions& options, Doubts& doubts) {
  const std::string text = csv_text(std::move(file), doubts);
  return Reader(text, options, doubts).read();
}

std::string encode_table(const Object& table, char delimiter, Doubts& doubts) {
  return Writer(table, delimiter, doubts).write();
}

}  // namespace qc
