#include "runtime/io/csv.h"

#include "tests/fuzz/fuzz.h"

static void check(std::string_view file) {
  qc::CsvOptions options;
  if (file.size() % 4 == 1) options = {.skipped_lines = 1, .skipped_columns = 1};
  if (file.size() % 4 == 2) options.decimal_mark = ',';
  // The options are for the first reading only.
  qc::read_and_round_trip(
      file,
      [&](std::string_view text) {
        return qc::decode_csv(text, text.data() == file.data() ? options : qc::CsvOptions{});
      },
      [](const qc::ArrayPtr& matrix) { return qc::encode_csv(*matrix); });
}

QC_FUZZ(check)
