#include "runtime/io/csv.h"

#include <algorithm>

#include "runtime/io/table.h"
#include "runtime/io/text_encoding.h"
#include "tests/fuzz/fuzz.h"

// The options are for the first reading only.
template <class Decode, class Encode>
static void round_trip(std::string_view file, const qc::CsvOptions& options, Decode decode, Encode encode) {
  qc::Doubts doubts;
  const auto read = [&](std::string_view text) {
    return decode(std::string(text), text.data() == file.data() ? options : qc::CsvOptions{}, doubts);
  };
  qc::read_and_round_trip(file, read, encode);
}

// Any texts, as names and as items, must come back as they were. The input's first byte says how many columns
// there are, and NULs separate the texts.
static void write_and_read(std::string_view input) {
  if (input.empty() || !qc::is_utf8(input.substr(1))) return;
  std::vector<std::string> texts(1);
  for (const char c : input.substr(1)) c ? texts.back().push_back(c) : texts.push_back("");
  const size_t width = 1 + (input[0] & 3);
  if (texts.size() < 2 * width) return;
  qc::Object table;
  for (size_t k = 0; k < width; ++k) table.fields[texts[k]] = std::make_shared<qc::Cell>();
  if (table.fields.size() < width) return;
  for (size_t i = width; i < texts.size() / width * width; ++i)
    table.fields[texts[i % width]].cell()->items.push_back(qc::Value::of_string(texts[i]));
  try {
    qc::Doubts doubts;
    const qc::ObjectPtr back =
        qc::decode_table(qc::encode_table(table, input[0] & 4 ? '\t' : ',', doubts), {}, doubts);
    const auto text = [](const qc::Value& item) { return *item.string(); };
    const auto is_same = [&](const std::string& name) {
      const qc::Cell* column = back->fields.at(name).cell();
      return column && std::ranges::equal(column->items, table.fields.at(name).cell()->items, {}, text, text);
    };
    if (back->fields.names() == table.fields.names() && std::ranges::all_of(table.fields.names(), is_same))
      return;
  } catch (const qc::Error&) {
  }
  std::abort();
}

static void check(std::string_view file) {
  write_and_read(file);
  qc::CsvOptions options;
  if (file.size() % 4 == 1) options = {.skipped_lines = 1, .skipped_columns = 1};
  if (file.size() % 4 == 2) options.decimal_mark = ',';
  if (file.size() / 4 % 2 == 0)
    return round_trip(file, options, qc::decode_csv,
                      [](const auto& matrix) { return qc::encode_csv(*matrix); });
  round_trip(file, options, qc::decode_table, [](const auto& table) {
    qc::Doubts doubts;
    return qc::encode_table(*table, ',', doubts);
  });
}

QC_FUZZ(check)
